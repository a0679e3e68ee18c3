// Which launches a GPU refuses, and why.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/model.hpp"
#include "sim/machine/timeline.hpp"

namespace sim {
namespace {

constexpr u64 kMaxThreads = u64{1} << 28;

std::string sides_of(Dim3 shape) {
  if (shape.y == 1 && shape.z == 1) return text(shape.x);
  return text(shape.x, " x ", shape.y, shape.z == 1 ? "" : text(" x ", shape.z));
}

/// Empty if the grid is one that a GPU takes.
std::string fault_of_grid(Dim3 grid) {
  for (const auto& [axis, blocks] : {std::pair{"x", grid.x}, {"y", grid.y}, {"z", grid.z}}) {
    if (blocks == 0) {
      return text("The grid has 0 blocks in ", axis,
                  ". Skip the launch when there is no work. If there is some, the division that "
                  "gives the number of blocks has rounded down, or its sum has overflowed.");
    }
    if (blocks > Model::kMaxGridX) {
      return text("The grid has ", static_cast<i32>(blocks), " blocks in ", axis,
                  ", read as an int, so the arithmetic that gives that number has overflowed or "
                  "gone below zero. An int ends at 2^31 - 1, also in n + threads - 1.");
    }
    if (*axis != 'x' && blocks > Model::kMaxGridYZ) {
      return text("The grid has ", blocks, " blocks in ", axis, ", where the limit is ",
                  Model::kMaxGridYZ, ". Put the long side in x, or let each block loop.");
    }
  }
  return "";
}

std::string fault_of_block(Dim3 block, Dim3 grid) {
  if (block.x == 0 || block.y == 0 || block.z == 0)
    return text("A block has ", sides_of(block), " threads, and needs at least one.");
  if (std::max({block.x, block.y, block.z}) > kMaxBlockThreads ||
      block.volume() > kMaxBlockThreads) {
    const u64 blocks = grid.volume();
    const bool looks_swapped = blocks % kWarpSize == 0 && blocks <= kMaxBlockThreads;
    return text("A block has ", sides_of(block),
                block.volume() == block.x ? "" : text(" = ", block.volume()),
                " threads, and the limit is ", kMaxBlockThreads, ". ",
                looks_swapped
                    ? text("The grid has ", sides_of(grid),
                           " blocks, so the two may be swapped: it is <<<blocks, threads>>>.")
                    : "Use smaller blocks, and more of them.");
  }
  if (block.z <= Model::kMaxBlockZ) return "";
  return text("A block has ", block.z, " threads in z, where the limit is ", Model::kMaxBlockZ,
              ".");
}

std::string fault_of_shared_memory(const Launch& launch, u64 most) {
  const Kernel& kernel = *launch.kernel;
  const u64 bytes = launch.dynamic_shared_bytes;
  if (bytes <= kernel.max_dynamic_shared_bytes) return "";
  const u64 fixed = kernel.static_shared_bytes;
  return text("Its third parameter asks for ", bytes, " bytes of dynamic shared memory",
              fixed == 0 ? "" : text(" beside ", fixed, " of static"),
              ", and this kernel may have ", kernel.max_dynamic_shared_bytes, ". ",
              bytes <= most - std::min(most, fixed)
                  ? "Raise that first, with cudaFuncSetAttribute and "
                    "cudaFuncAttributeMaxDynamicSharedMemorySize."
                  : text("No block can have more than ", most,
                         " in all. The size is for one block, not for the whole grid."));
}

std::string fault_of_bounds(const Launch& launch) {
  const Kernel& kernel = *launch.kernel;
  const u64 threads = launch.block.volume();
  if (kernel.max_threads != 0 && threads > kernel.max_threads) {
    return text("A block has ", threads, " threads, and the kernel's __launch_bounds__ allow ",
                kernel.max_threads, ".");
  }
  if (kernel.required_threads == 0 || threads == kernel.required_threads) return "";
  return text("A block has ", threads, " threads, and the kernel requires ",
              kernel.required_threads, ".");
}

std::string fault_of_cluster(const Launch& launch, u32 most_blocks) {
  const Kernel& kernel = *launch.kernel;
  const Dim3 cluster = launch.cluster(), &grid = launch.grid;
  if (kernel.needs_cluster && !kernel.required_cluster && !launch.requested_cluster)
    return "The kernel must run in clusters, and the launch gives them no size.";
  if (kernel.required_cluster.value_or(cluster) != cluster) {
    return text("It asks for clusters of ", sides_of(cluster),
                " blocks, and the kernel's __cluster_dims__ say ",
                sides_of(kernel.required_cluster.value_or(cluster)), ".");
  }
  if (std::max({cluster.x, cluster.y, cluster.z}) > most_blocks || cluster.volume() == 0 ||
      cluster.volume() > most_blocks) {
    return text("A cluster has ", sides_of(cluster), " blocks, and may have from 1 to ",
                most_blocks, ".");
  }
  if (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0) return "";
  return text("The grid of ", sides_of(grid), " blocks is not made of whole clusters of ",
              sides_of(cluster), ". Round it up.");
}

}  // namespace

std::optional<Refusal> Model::refusal_of(const Launch& launch) const {
  const Kernel& kernel = *launch.kernel;
  const Dim3 &grid = launch.grid, &block = launch.block;
  std::string fault = fault_of_grid(grid);
  if (fault.empty()) fault = fault_of_block(block, grid);
  if (!fault.empty()) return {{cudaErrorInvalidConfiguration, fault}};

  fault = fault_of_shared_memory(launch, shared_bytes_per_multiprocessor - reserved_shared_bytes);
  if (fault.empty()) fault = fault_of_bounds(launch);
  if (!fault.empty()) return {{cudaErrorInvalidValue, fault}};

  if (block.volume() > max_block_threads(kernel)) {
    return {
        {cudaErrorLaunchOutOfResources,
         text("Each thread takes ", kernel.resources.registers, " registers, so a block can have ",
              max_block_threads(kernel), " threads, and not ", block.volume(),
              ". Use smaller blocks, or give the kernel __launch_bounds__.")}};
  }
  fault = fault_of_cluster(launch, max_cluster_blocks(kernel));
  if (!fault.empty()) return {{cudaErrorInvalidClusterSize, fault}};

  const u64 resident =
      u64{1} * multiprocessors *
      blocks_per_multiprocessor(kernel, block.volume(), launch.dynamic_shared_bytes);
  if (launch.cooperative && grid.volume() > resident) {
    return {{cudaErrorCooperativeLaunchTooLarge,
             text("All ", grid.volume(), " blocks must be on the GPU at once, and its ",
                  multiprocessors, " SMs hold ", resident,
                  ". Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor.")}};
  }
  if (runs_whole_grids &&
      (grid.volume() > Timeline::kMaxBlocks || grid.volume() * block.volume() > kMaxThreads)) {
    unsupported("a launch of ", kernel.name, " with ", grid.volume(), " blocks of ", block.volume(),
                " threads; the limits are ", Timeline::kMaxBlocks, " blocks and ", kMaxThreads,
                " threads in all");
  }
  return std::nullopt;
}

}  // namespace sim
