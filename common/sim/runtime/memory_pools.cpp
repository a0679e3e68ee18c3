#include "sim/runtime/memory_pools.hpp"

#include <algorithm>
#include <bit>
#include <span>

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

Region::Kind kind_of(const cudaMemLocation* place, cudaMemAllocationType type) {
  require(place && type != cudaMemAllocationTypeInvalid);
  if (type != cudaMemAllocationTypePinned) return Region::Kind::Managed;
  require(place->type != cudaMemLocationTypeInvalid, cudaErrorInvalidValue,
          "The location has no type.");
  if (place->type != cudaMemLocationTypeDevice) return Region::Kind::Pinned;
  require(place->id == 0, cudaErrorInvalidValue, "There is no device ", place->id, ".");
  return Region::Kind::Device;
}

MemoryPool pool_of(Region::Kind kind) { return {kind, kind != Region::Kind::Pinned}; }

}  // namespace

bool MemoryPools::has(u64 address) const {
  return std::ranges::any_of(
      all.objects, [&](const auto& entry) { return entry.second.allocations.contains(address); });
}

cudaMemPool_t MemoryPools::default_pool(Region::Kind kind) {
  cudaMemPool_t& pool = defaults[kind];
  return pool = pool ? pool : all.add(pool_of(kind));
}

cudaMemPool_t& MemoryPools::current_pool(Region::Kind kind) {
  return current.try_emplace(kind, default_pool(kind)).first->second;
}

void MemoryPools::note_free(u64 address) {
  graph_memory.note_free(address);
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
  Region::Kind kind = Region::Kind::Device;
  bool is_captured = false;
  const cudaError_t refusal = api([&](Runtime& runtime) {
    give(pointer, nullptr);
    const MemoryPool& pool = runtime.pools.all.at(handle);
    kind = pool.kind;
    is_captured = runtime.streams.at(stream).is_capturing() && bytes != 0;
    if (is_captured) {
      if (kind != Region::Kind::Device)
        unsupported("a graph that allocates from a pool of the host");
      const Graph::Step step = runtime.pools.graph_memory.allocating_step(runtime.device, bytes);
      Streams::capture(runtime.streams.at(stream), step);
      *pointer = reinterpret_cast<void*>(step.allocation->address);
      return;
    }
    require(pool.most_bytes == 0 || bytes <= pool.most_bytes - pool.used, cudaErrorMemoryAllocation,
            "The pool has ", pool.most_bytes - pool.used, " bytes left of its maxSize.");
  });
  if (refusal != cudaSuccess || is_captured) return refusal;
  const cudaError_t error = allocate_in_stream(pointer, kind, bytes);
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
    require(handle && properties);
    MemoryPool pool = pool_of(kind_of(&properties->location, properties->allocType));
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
    const Region::Kind kind = pools.all.at(pool).kind;
    require(pool != pools.default_pool(kind), cudaErrorInvalidValue,
            "A default pool cannot be destroyed.");
    pools.all.remove(pool);
    if (pools.current_pool(kind) == pool) pools.current.erase(kind);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    give(pool, runtime.pools.default_pool(Region::Kind::Device));
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    give(pool, runtime.pools.current_pool(Region::Kind::Device));
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return api([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    require(runtime.pools.all.at(pool).kind == Region::Kind::Device);
    runtime.pools.current_pool(Region::Kind::Device) = pool;
  });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* place,
                                     cudaMemAllocationType type) {
  return api(
      [&](Runtime& runtime) { give(pool, runtime.pools.default_pool(kind_of(place, type))); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* place,
                              cudaMemAllocationType type) {
  return api(
      [&](Runtime& runtime) { give(pool, runtime.pools.current_pool(kind_of(place, type))); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* place, cudaMemAllocationType type,
                              cudaMemPool_t pool) {
  return api([&](Runtime& runtime) {
    const Region::Kind kind = kind_of(place, type);
    require(runtime.pools.all.at(pool).kind == kind, cudaErrorInvalidValue,
            "The pool holds another kind of memory.");
    runtime.pools.current_pool(kind) = pool;
  });
}
#endif

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* list,
                                 size_t count) {
  return with_pool(handle, [&](MemoryPool& pool) {
    require(list || count == 0);
    for (const cudaMemAccessDesc& access : std::span(list, count)) {
      if (access.location.type != cudaMemLocationTypeDevice) continue;
      const bool opens = access.flags == cudaMemAccessFlagsProtReadWrite;
      require(access.location.id == 0, cudaErrorInvalidDevice);
      require(opens || pool.kind == Region::Kind::Pinned, cudaErrorInvalidDevice,
              "A device always has access to its own pools.");
      pool.is_open_to_device = opens;
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle,
                                 cudaMemLocation* place) {
  return with_pool(handle, [&](const MemoryPool& pool) {
    const bool is_open = kind_of(place, cudaMemAllocationTypePinned) == Region::Kind::Device
                             ? pool.is_open_to_device
                             : pool.kind != Region::Kind::Device;
    give(flags, is_open ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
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
