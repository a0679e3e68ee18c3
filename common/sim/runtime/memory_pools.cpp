#include "sim/runtime/memory_pools.hpp"

#include <algorithm>
#include <bit>

#include "ptx/text.hpp"
#include "sim/runtime/driver.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

template <class Body>
cudaError_t with_pool(cudaMemPool_t pool, Body body) {
  return api([&](Runtime& runtime) { body(runtime.pools.all.at(pool)); });
}

u64 count_of(const MemoryPool& pool, cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      return pool.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
      return pool.reserved;
    case cudaMemPoolAttrReservedMemHigh:
      return pool.most_reserved;
    case cudaMemPoolAttrUsedMemCurrent:
      return pool.used;
    case cudaMemPoolAttrUsedMemHigh:
      return pool.most_used;
    default:
      throw ApiError{cudaErrorInvalidValue};
  }
}

void trim(MemoryPool& pool, u64 kept_bytes) {
  pool.reserved = std::max(pool.used, std::min(pool.reserved, kept_bytes));
}

}  // namespace

void MemoryPools::note_free(u64 address) {
  for (auto& [number, pool] : all.objects) {
    const auto freed = pool.allocations.extract(address);
    if (!freed) continue;
    pool.used -= freed.mapped();
    trim(pool, pool.release_threshold);
  }
}

extern "C" {

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t handle,
                                    cudaStream_t stream) {
  const cudaError_t refusal = api([&](Runtime& runtime) {
    give(pointer, nullptr);
    runtime.streams.at(stream);
    const MemoryPool& pool = runtime.pools.all.at(handle);
    require(pool.most_bytes == 0 || bytes <= pool.most_bytes - pool.used,
            cudaErrorMemoryAllocation);
  });
  if (refusal != cudaSuccess) return refusal;
  const cudaError_t error = allocate_in_stream(pointer, bytes);
  if (error != cudaSuccess || bytes == 0) return error;
  return with_pool(handle, [&](MemoryPool& pool) {
    pool.allocations[address_of(*pointer)] = bytes;
    pool.used += bytes;
    pool.most_used = std::max(pool.most_used, pool.used);
    pool.reserved = std::max(pool.reserved, pool.used);
    pool.most_reserved = std::max(pool.most_reserved, pool.reserved);
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  cudaMemPool_t pool = nullptr;
  const cudaError_t error = cudaDeviceGetMemPool(&pool, 0);
  return error != cudaSuccess ? error : cudaMallocFromPoolAsync(pointer, bytes, pool, stream);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* handle, const cudaMemPoolProps* properties) {
  return api([&](Runtime& runtime) {
    require(handle && properties && properties->allocType != cudaMemAllocationTypeInvalid &&
            properties->location.type != cudaMemLocationTypeInvalid);
    if (properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.type != cudaMemLocationTypeDevice) {
      unsupported("a pool of host or managed memory");
    }
    require(properties->location.id == 0);
    MemoryPool pool;
#if CUDART_VERSION >= 12020
    // A GPU's pool grows in steps of this size.
    pool.most_bytes = round_up(properties->maxSize, u64{32} << 20);
#endif
    *handle = runtime.pools.all.add(pool);
  });
}

// What was allocated from it stays valid until it is freed.
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api([&](Runtime& runtime) {
    MemoryPools& pools = runtime.pools;
    require(pool != pools.default_pool);
    pools.all.remove(pool);
    if (pools.current == pool) pools.current = pools.default_pool;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    give(pool, runtime.pools.default_pool);
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    give(pool, runtime.pools.current);
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    runtime.pools.all.at(pool);
    runtime.pools.current = pool;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return with_pool(handle, [&](const MemoryPool& pool) {
    if (pool.reuse_policies.contains(attribute)) {
      give(static_cast<int*>(value), pool.reuse_policies.at(attribute));
    } else {
      give(static_cast<u64*>(value), count_of(pool, attribute));
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return with_pool(handle, [&](MemoryPool& pool) {
    require(value != nullptr);
    if (pool.reuse_policies.contains(attribute)) {
      pool.reuse_policies[attribute] = *static_cast<int*>(value) != 0;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool.release_threshold = *static_cast<u64*>(value);
    } else {
      // The two high-water marks can be reset, and nothing else.
      const bool is_used = attribute == cudaMemPoolAttrUsedMemHigh;
      require((is_used || attribute == cudaMemPoolAttrReservedMemHigh) &&
              *static_cast<u64*>(value) == 0);
      (is_used ? pool.most_used : pool.most_reserved) = is_used ? pool.used : pool.reserved;
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t handle, size_t kept_bytes) {
  return with_pool(handle, [&](MemoryPool& pool) { trim(pool, kept_bytes); });
}

// The driver's properties and attributes are laid out and numbered as the runtime's.
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return driver([&] {
    return cudaMallocFromPoolAsync(reinterpret_cast<void**>(address), bytes, pool, stream);
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return driver_without_context([&] {
    require(properties != nullptr);
    const auto same = std::bit_cast<cudaMemPoolProps>(*properties);
    return cudaMemPoolCreate(pool, &same);
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return driver_without_context([&] { return cudaMemPoolDestroy(pool); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return driver_without_context([&] { return cudaDeviceGetDefaultMemPool(pool, device); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return driver_without_context([&] { return cudaDeviceGetMemPool(pool, device); });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return driver_without_context([&] { return cudaDeviceSetMemPool(device, pool); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return driver_without_context([&] {
    return cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value);
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return driver_without_context([&] {
    return cudaMemPoolSetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value);
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept_bytes) {
  return driver_without_context([&] { return cudaMemPoolTrimTo(pool, kept_bytes); });
}

}  // extern "C"
