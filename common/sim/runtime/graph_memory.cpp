#include "sim/runtime/graph_memory.hpp"

#include <set>

#include "sim/runtime/runtime.hpp"

namespace sim {

Region& GraphAllocation::restore() {
  Region* region = memory.find(address);
  if (!region) region = memory.allocate_again(address, bytes);
  if (!region) unsupported("a graph that allocates more memory than the simulated GPU has left");
  return *region;
}

void GraphAllocation::release() {
  Region* region = memory.find(address);
  if (region && region->base == address) memory.release(*region);
}

Graph::Step GraphMemory::allocating_step(Device& device, u64 bytes) {
  require(bytes != 0, cudaErrorInvalidValue, "It asks for 0 bytes.");
  void* pointer = nullptr;
  const cudaError_t error = allocate_in_stream(&pointer, Region::Kind::Device, bytes);
  require(error == cudaSuccess, error);
  const auto allocation =
      std::make_shared<GraphAllocation>(device.memory, address_of(pointer), bytes);
  std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
  known_[allocation->address] = allocation;
  return {.special = cudaGraphNodeTypeMemAlloc, .allocation = allocation};
}

Graph::Step GraphMemory::freeing_step(const Graph& graph, u64 address) {
  const auto found = known_.find(address);
  const auto allocation = found == known_.end() ? nullptr : found->second.lock();
  require(allocation != nullptr, cudaErrorInvalidValue,
          "A graph can free only memory that a graph allocates.");
  for (const Graph::Node& node : graph.nodes) {
    require(node.step.allocation != allocation || node.step.type() != cudaGraphNodeTypeMemFree,
            cudaErrorInvalidValue, "The graph frees this memory already.");
  }
  return {.special = cudaGraphNodeTypeMemFree, .allocation = allocation};
}

void GraphMemory::require_launchable(Graph& executable) const {
  const bool frees_first = (executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  std::set<u64> own;
  executable.for_each_node([&](const Graph::Node& node) {
    if (!node.step.allocation) return;
    const u64 address = node.step.allocation->address;
    if (node.step.type() == cudaGraphNodeTypeMemFree) {
      return require(own.contains(address) || in_use_.contains(address), cudaErrorInvalidValue,
                     "The graph frees memory that is not allocated at this point.");
    }
    own.insert(address);
    require(frees_first || !in_use_.contains(address), cudaErrorInvalidValue,
            "What the graph allocated in its last launch has not been freed. Free it, or "
            "instantiate the graph with cudaGraphInstantiateFlagAutoFreeOnLaunch.");
  });
}

Work GraphMemory::allocate(GraphAllocation& allocation) {
  allocation.restore();
  ++allocation.queued_allocations;
  const auto kept = in_use_[allocation.address] = allocation.shared_from_this();
  reserved_bytes = std::max(reserved_bytes, bytes_in_use());
  most_reserved_bytes = std::max(most_reserved_bytes, reserved_bytes);
  return {.action = [kept] {
    --kept->queued_allocations;
    Region& region = kept->restore();
    // Nothing of an earlier launch may be counted on.
    std::memset(region.data, kStaleByte, region.size);
    region.set_defined(0, region.size, false);
  }};
}

Work GraphMemory::free(GraphAllocation& allocation) {
  const auto kept = allocation.shared_from_this();
  in_use_.erase(allocation.address);
  return {.action = [kept] {
    if (kept->queued_allocations == 0) kept->release();
  }};
}

GraphAllocation* GraphMemory::find_in_use(u64 address) const {
  const auto found = in_use_.find(address);
  return found == in_use_.end() ? nullptr : found->second.get();
}

void GraphMemory::restore_all() {
  for (const auto& [address, known] : known_) {
    if (const auto allocation = known.lock()) allocation->restore();
  }
}

u64 GraphMemory::bytes_in_use() const {
  u64 bytes = 0;
  for (const auto& [address, allocation] : in_use_) bytes += allocation->bytes;
  return bytes;
}

}  // namespace sim

using namespace sim;

namespace {

template <class Body>
cudaError_t with_graph_memory(int device, Body body) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    body(runtime.pools.graph_memory);
  });
}

bool is_high_water_mark(cudaGraphMemAttributeType attribute) {
  return attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return with_graph_memory(device, [&](const GraphMemory& memory) {
    give(static_cast<u64*>(value),
         is_high_water_mark(attribute) ? memory.most_reserved_bytes : memory.reserved_bytes);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return with_graph_memory(device, [&](GraphMemory& memory) {
    require(is_high_water_mark(attribute) && value && *static_cast<u64*>(value) == 0,
            cudaErrorInvalidValue, "Only the high-water marks can be set, and only to 0.");
    memory.most_reserved_bytes = memory.reserved_bytes;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return with_graph_memory(
      device, [](GraphMemory& memory) { memory.reserved_bytes = memory.bytes_in_use(); });
}

}  // extern "C"
