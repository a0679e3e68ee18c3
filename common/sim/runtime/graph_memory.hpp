// Memory that graphs allocate and free. Its address is fixed when its node is made, and each launch
// brings it to life again.
#pragma once

#include <map>
#include <memory>

#include "sim/machine/device.hpp"
#include "sim/runtime/graph.hpp"

namespace sim {

/// The host's calls check their pointers long before the device gets to them. So the memory exists
/// unless the device has freed it and no launch that allocates it again is queued.
struct GraphAllocation : std::enable_shared_from_this<GraphAllocation> {
  GraphAllocation(GlobalMemory& memory, u64 address, u64 bytes)
      : memory(memory), address(address), bytes(bytes) {}
  GraphAllocation(const GraphAllocation&) = delete;
  GraphAllocation& operator=(const GraphAllocation&) = delete;
  ~GraphAllocation() { release(); }

  Region& restore();
  void release();

  GlobalMemory& memory;
  const u64 address, bytes;
  u64 queued_allocations = 0;
};

class GraphMemory {
 public:
  // Steps for graphs. These throw ApiError.
  Graph::Step allocating_step(Device& device, u64 bytes);
  Graph::Step freeing_step(const Graph& graph, u64 address);

  /// Throws ApiError if a launch would allocate what is still in use, or free what is not.
  void require_launchable(Graph& executable) const;
  // What a stream does for such a step. From now on the host sees the memory as in use, or as free.
  Work allocate(GraphAllocation& allocation);
  Work free(GraphAllocation& allocation);

  /// Null unless a launch has allocated it, and nothing has freed it since.
  GraphAllocation* find_in_use(u64 address) const;
  void note_free(u64 address) { in_use_.erase(address); }
  /// For building graphs, whose copies and fills may name memory that only a later launch
  /// allocates.
  void restore_all();
  u64 bytes_in_use() const;

  /// As a GPU's driver would keep them mapped: the most in use at once since the last trim.
  u64 reserved_bytes = 0;
  u64 most_reserved_bytes = 0;

 private:
  std::map<u64, std::weak_ptr<GraphAllocation>> known_;
  std::map<u64, std::shared_ptr<GraphAllocation>> in_use_;
};

}  // namespace sim
