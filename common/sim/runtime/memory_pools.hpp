// Pools for allocation in stream order. They keep accounts, and no memory of their own, so that a
// freed pointer is still recognised.
#pragma once

#include <cuda_runtime_api.h>

#include <map>

#include "sim/runtime/handles.hpp"

namespace sim {

struct MemoryPool {
  u64 most_bytes = 0;  ///< Zero if there is no limit.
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

  Handles<MemoryPool, cudaMemPool_t, cudaErrorInvalidValue> all;
  cudaMemPool_t default_pool = all.add({});
  cudaMemPool_t current = default_pool;
};

/// Device memory for a pool. Unlike cudaMalloc, it may be asked for during a capture.
cudaError_t allocate_in_stream(void** pointer, std::size_t bytes);

}  // namespace sim
