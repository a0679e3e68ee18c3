// The GPU that the simulator presents: few multiprocessors, each like those of a real one.
#pragma once

#include <driver_types.h>

#include "model/gpu_rates.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

struct Launch {
  /// A single block, if neither the launch nor the kernel says otherwise.
  Dim3 cluster() const {
    return requested_cluster.value_or(kernel->required_cluster.value_or(Dim3{}));
  }

  /// Whether one of the arguments points into the region.
  bool is_given(const Region& region) const;

  const Kernel* kernel = nullptr;
  Dim3 grid, block;
  u64 dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::vector<u8> parameters;
  std::optional<Dim3> requested_cluster = {};
  bool may_start_early = false;  ///< A programmatic dependent launch.
};

/// The error that a GPU gives for a launch.
struct Refusal {
  cudaError_t code;
  std::string reason;
};

struct Model {
  static constexpr int kUsualMultiprocessors = 8;
  static constexpr int kRegisters = 65536;
  static constexpr u32 kMaxGridX = 0x7fffffff, kMaxGridYZ = 65535, kMaxBlockZ = 64;

  explicit Model(int capability, int multiprocessors = kUsualMultiprocessors);
  /// The same GPU, for code that needs more.
  Model with_capability(int raised) const;

  u32 blocks_per_multiprocessor(const Kernel& kernel, u64 threads, u64 dynamic_shared_bytes) const;
  u32 max_block_threads(const Kernel& kernel) const;
  u32 max_cluster_blocks(const Kernel& kernel) const;
  /// Throws Unsupported if the launch is too large to simulate.
  std::optional<Refusal> refusal_of(const Launch& launch) const;
  /// Empty for an attribute that the simulator does not know.
  std::optional<int> attribute(int which) const;

  int capability;  ///< 75 for 7.5.
  int multiprocessors;
  int threads_per_multiprocessor = 1536;
  int max_blocks_per_multiprocessor = 24;
  int shared_bytes_per_multiprocessor = 100 << 10;
  int reserved_shared_bytes = 1 << 10;
  int l2_bytes = 1 << 20;
  std::optional<kernelcraft::GpuRates> rates;  ///< Of a real GPU, which it then presents.
  bool runs_whole_grids = true;  ///< Otherwise no grid is too large, since a sample of it will do.
};

const char* error_name(u32 code);
const char* error_description(u32 code);

}  // namespace sim
