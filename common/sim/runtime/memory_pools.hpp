// Pools for allocation in stream order. They keep accounts, and no memory of their own, so that a
// freed pointer is still recognised.
#pragma once

#include <cuda_runtime_api.h>

#include <map>

#include "sim/runtime/graph_memory.hpp"
#include "sim/runtime/handles.hpp"

namespace sim {

struct MemoryPool {
  Region::Kind kind = Region::Kind::Device;
  bool is_open_to_device = true;  ///< Pinned memory is so only after cudaMemPoolSetAccess.
  u64 most_bytes = 0;             ///< Zero if there is no limit.
  u64 release_threshold = 0;
  std::map<cudaMemPoolAttr, int> reuse_policies = {{cudaMemPoolReuseFollowEventDependencies, 1},
                                                   {cudaMemPoolReuseAllowOpportunistic, 1},
                                                   {cudaMemPoolReuseAllowInternalDependencies, 1}};
  std::map<u64, u64> allocations = {};  ///< Bytes by address.
  u64 used = 0, most_used = 0;
  u64 reserved = 0, most_reserved = 0;
};

struct MemoryPools {
  /// Gives an allocation's bytes back to its pool, if it came from one.
  void note_free(u64 address);
  bool has(u64 address) const;
  cudaMemPool_t default_pool(Region::Kind kind);
  cudaMemPool_t& current_pool(Region::Kind kind);

  Handles<MemoryPool, cudaMemPool_t, cudaErrorInvalidValue> all;
  std::map<Region::Kind, cudaMemPool_t> defaults, current;
  GraphMemory graph_memory;
};

/// Memory for a pool. Unlike cudaMalloc, it may be asked for during a capture.
cudaError_t allocate_in_stream(void** pointer, Region::Kind kind, std::size_t bytes);

}  // namespace sim
