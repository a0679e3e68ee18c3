// Allocation, and questions about pointers.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/runtime/driver.hpp"
#include "sim/runtime/pointer_faults.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

using Kind = Region::Kind;

constexpr u64 kPitchAlignment = 512;
// New memory is not cleared. Beyond this much, filling it would cost more than it shows.
constexpr u64 kMostStaleBytes = 4 << 20;
// No GPU has this much. Below it, a refusal is the simulator's limit and not the program's fault.
constexpr u64 kBeyondAnyGpu = u64{256} << 30;

cudaError_t allocate(void** pointer, Kind kind, u128 bytes, bool in_stream = false) {
  return api([&](Runtime& runtime) {
    require(is_mapped_on_host(reinterpret_cast<u64>(pointer)), cudaErrorInvalidValue,
            "Its first argument points to no variable. Pass the address of the pointer that is to "
            "be set, as in &pointer.");
    *pointer = nullptr;
    if (bytes == 0) return;
    if (!in_stream) runtime.streams.forbid_unsafe_call();
    require(
        bytes < kBeyondAnyGpu, cudaErrorMemoryAllocation, "It asks for ", static_cast<i64>(bytes),
        static_cast<i64>(bytes) < 0
            ? " bytes, read as a signed number, so the size has overflowed an int or is negative."
            : " bytes, which is more than any GPU has.");
    GlobalMemory& memory = runtime.device.memory;
    // Queued work may still free some.
    if (bytes > memory.bytes_free()) runtime.finish(nullptr);
    const Region* region = memory.allocate(kind, static_cast<u64>(bytes));
    if (!region) {
      runtime.device.report.add_unsupported(
          text("an allocation of ", static_cast<u64>(bytes), " bytes with ", memory.bytes_in_use(),
               " in use; the simulated GPU has ", memory.capacity >> 30,
               " GiB, if the host can spare them"));
      throw ApiError{cudaErrorMemoryAllocation};
    }
    std::memset(region->data, kStaleByte, std::min(region->size, kMostStaleBytes));
    *pointer = reinterpret_cast<void*>(region->base);
    watch_for_host_access();
  });
}

Region& allocation_at(Runtime& runtime, const void* pointer, std::initializer_list<Kind> kinds,
                      cudaError_t error = cudaErrorInvalidValue) {
  Region* region = runtime.device.memory.find(address_of(pointer));
  // What comes from a pool is freed as device memory is, wherever it lies.
  if (region && *kinds.begin() == Kind::Device && runtime.pools.has(address_of(pointer)))
    return *region;
  if (!region || region->base != address_of(pointer) || !region->name.empty() ||
      std::ranges::find(kinds, region->kind) == kinds.end()) {
    reject(error, why_not_freed(runtime, address_of(pointer)));
  }
  return *region;
}

cudaError_t release(void* pointer, std::initializer_list<Kind> kinds,
                    cudaError_t error = cudaErrorInvalidValue) {
  return api([&](Runtime& runtime) {
    if (!pointer) return;
    runtime.wait(runtime.streams.end_of_uncaptured());
    runtime.device.memory.release(allocation_at(runtime, pointer, kinds, error));
    runtime.pools.note_free(address_of(pointer));
    runtime.device.observers.tell(&Observer::host_freed_memory);
  });
}

Region& managed_range(Runtime& runtime, const void* pointer, size_t bytes) {
  Region* region = runtime.device.memory.find(address_of(pointer));
  require(region && region->kind == Kind::Managed, cudaErrorInvalidValue,
          "The memory must come from cudaMallocManaged.");
  if (!region->contains(address_of(pointer), bytes))
    reject(cudaErrorInvalidValue,
           why_not_accessible(runtime, "The memory", address_of(pointer), bytes));
  return *region;
}

cudaError_t prefetch(const void* pointer, size_t bytes, bool to_device, int device,
                     cudaStream_t stream) {
  return api([&](Runtime& runtime) {
    require(!to_device || device == 0, cudaErrorInvalidDevice, "There is no device ", device, ".");
    require(bytes > 0, cudaErrorInvalidValue, "The size is 0.");
    const u64 base = managed_range(runtime, pointer, bytes).base;
    const u64 offset = address_of(pointer) - base;
    const auto move_pages = [=, &memory = runtime.device.memory] {
      Region* region = memory.find(base);
      if (!region || region->kind != Kind::Managed || !region->contains(base + offset, bytes))
        return;
      for (u64 page = offset / Region::kPageBytes; page * Region::kPageBytes < offset + bytes;
           ++page) {
        region->page_on_device[page] = to_device;
      }
    };
    runtime.enqueue(stream, {.action = move_pages});
  });
}

}  // namespace

cudaError_t sim::allocate_in_stream(void** pointer, Region::Kind kind, std::size_t bytes) {
  return allocate(pointer, kind, bytes, true);
}

cudaError_t sim::find_allocation(u64 address, CUdeviceptr* base, std::size_t* bytes) {
  return api([&](Runtime& runtime) {
    const Region* region = runtime.device.memory.find(address);
    require(region != nullptr, cudaErrorSymbolNotFound);
    if (base) *base = region->base;
    if (bytes) *bytes = region->size;
  });
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, Kind::Device, bytes);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, Kind::Pinned, bytes);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, Kind::Pinned, bytes);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, Kind::Managed, bytes);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  if (!pitch || width >= kBeyondAnyGpu) return fail({cudaErrorInvalidValue});
  *pitch = round_up(width, kPitchAlignment);
  return allocate(pointer, Kind::Device, u128{*pitch} * height);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  if (!pointer || extent.height >> 32 != 0 || extent.depth >> 32 != 0)
    return fail({cudaErrorInvalidValue});
  pointer->xsize = extent.width;
  pointer->ysize = extent.height;
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                         extent.height * extent.depth);
}

cudaError_t cudaFree(void* pointer) { return release(pointer, {Kind::Device, Kind::Managed}); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, {Kind::Pinned}); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&](Runtime& runtime) {
    if (!pointer) return;
    GraphMemory& of_graphs = runtime.pools.graph_memory;
    if (Stream& captured = runtime.streams.at(stream); captured.is_capturing()) {
      return Streams::capture(
          captured, of_graphs.freeing_step(*captured.capture->graph, address_of(pointer)));
    }
    if (GraphAllocation* allocation = of_graphs.find_in_use(address_of(pointer)))
      return runtime.enqueue(stream, of_graphs.free(*allocation));
    allocation_at(runtime, pointer, {Kind::Device});
    runtime.pools.note_free(address_of(pointer));
    GlobalMemory& memory = runtime.device.memory;
    runtime.enqueue(stream, {.action = [&memory, pointer] {
                      if (Region* region = memory.find(address_of(pointer)))
                        memory.release(*region);
                    }});
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return api([&](Runtime& runtime) {
    require(pointer && bytes > 0 && bytes < kBeyondAnyGpu &&
            !runtime.device.memory.is_device_address(address_of(pointer)));
    require(runtime.device.memory.register_host_range(pointer, bytes) != nullptr,
            cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return release(pointer, {Kind::Registered}, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return api([&](Runtime& runtime) {
    const Region* region = runtime.device.memory.find(address_of(on_host));
    require(region && region->host_can_access(), cudaErrorInvalidValue,
            "The memory must be pinned: allocate it with cudaHostAlloc, or register it.");
    give(on_device, on_host);
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return api([&](Runtime& runtime) {
    if (free_bytes) *free_bytes = runtime.device.memory.bytes_free();
    if (total_bytes) *total_bytes = runtime.device.memory.capacity;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&](Runtime& runtime) {
    give(attributes, cudaPointerAttributes{});
    const Region* region = runtime.device.memory.find(address_of(pointer));
    attributes->device = region ? 0 : cudaInvalidDeviceId;
    if (!region || region->host_can_access()) attributes->hostPointer = const_cast<void*>(pointer);
    if (!region) return;
    attributes->devicePointer = const_cast<void*>(pointer);
    attributes->type = region->host_can_access() ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    if (region->kind == Kind::Managed) attributes->type = cudaMemoryTypeManaged;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&](Runtime& runtime) {
    give(pointer, reinterpret_cast<void*>(runtime.registry.variable(symbol).base));
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&](Runtime& runtime) { give(bytes, runtime.registry.variable(symbol).size); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void* pointer, size_t bytes, unsigned) {
  return api([&](Runtime& runtime) { managed_range(runtime, pointer, bytes); });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation to, unsigned,
                                 cudaStream_t stream) {
  return prefetch(pointer, bytes, to.type == cudaMemLocationTypeDevice, to.id, stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise, cudaMemLocation) {
  return api([&](Runtime& runtime) { managed_range(runtime, pointer, bytes); });
}
#else
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream) {
  return prefetch(pointer, bytes, device != cudaCpuDeviceId, device, stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise, int) {
  return api([&](Runtime& runtime) { managed_range(runtime, pointer, bytes); });
}
#endif

#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t bytes, cudaMemLocation to, unsigned,
                                    cudaStream_t stream) {
  return prefetch(pointer, bytes, to.type == cudaMemLocationTypeDevice, to.id, stream);
}

cudaError_t cudaMemAdvise_v2(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                             cudaMemLocation) {
  return cudaMemAdvise(pointer, bytes, advice, 0);
}
#endif

}  // extern "C"
