// The driver API: allocation, copies and fills.
#include "sim/runtime/driver.hpp"

using namespace sim;

namespace {

using MaybeDriverStream = std::optional<cudaStream_t>;

void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

CUresult driver_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                     MaybeDriverStream stream = {}) {
  return driver([&] {
    return stream ? cudaMemcpyAsync(to, from, bytes, kind, *stream)
                  : cudaMemcpy(to, from, bytes, kind);
  });
}

cudaError_t copy_with_array(const CUDA_MEMCPY2D& p, void* to, const void* from,
                            MaybeDriverStream stream) {
  const auto array = [](CUarray handle) { return reinterpret_cast<cudaArray_t>(handle); };
  if (stream) return refuse("cuMemcpy2DAsync with an array");
  if (p.dstMemoryType != CU_MEMORYTYPE_ARRAY) {
    return cudaMemcpy2DFromArray(to, p.dstPitch, array(p.srcArray), p.srcXInBytes, p.srcY,
                                 p.WidthInBytes, p.Height, cudaMemcpyDefault);
  }
  return p.srcMemoryType != CU_MEMORYTYPE_ARRAY
             ? cudaMemcpy2DToArray(array(p.dstArray), p.dstXInBytes, p.dstY, from, p.srcPitch,
                                   p.WidthInBytes, p.Height, cudaMemcpyDefault)
             : cudaMemcpy2DArrayToArray(array(p.dstArray), p.dstXInBytes, p.dstY, array(p.srcArray),
                                        p.srcXInBytes, p.srcY, p.WidthInBytes, p.Height);
}

CUresult driver_copy_2d(const CUDA_MEMCPY2D* p, MaybeDriverStream stream = {}) {
  return driver([&] {
    require(p != nullptr);
    const auto start = [](CUmemorytype type, const void* host, CUdeviceptr device, u64 offset) {
      require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
      return pointer_to((type == CU_MEMORYTYPE_HOST ? reinterpret_cast<u64>(host) : device) +
                        offset);
    };
    void* to =
        start(p->dstMemoryType, p->dstHost, p->dstDevice, p->dstY * p->dstPitch + p->dstXInBytes);
    const void* from =
        start(p->srcMemoryType, p->srcHost, p->srcDevice, p->srcY * p->srcPitch + p->srcXInBytes);
    if (p->srcMemoryType == CU_MEMORYTYPE_ARRAY || p->dstMemoryType == CU_MEMORYTYPE_ARRAY)
      return copy_with_array(*p, to, from, stream);
    const bool to_device = p->dstMemoryType == CU_MEMORYTYPE_DEVICE;
    const cudaMemcpyKind kind =
        p->srcMemoryType == CU_MEMORYTYPE_DEVICE
            ? (to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
        : to_device ? cudaMemcpyHostToDevice
                    : cudaMemcpyDefault;
    return stream
               ? cudaMemcpy2DAsync(to, p->dstPitch, from, p->srcPitch, p->WidthInBytes, p->Height,
                                   kind, *stream)
               : cudaMemcpy2D(to, p->dstPitch, from, p->srcPitch, p->WidthInBytes, p->Height, kind);
  });
}

template <class T>
CUresult driver_fill(CUdeviceptr to, size_t pitch, T value, size_t width, size_t height,
                     MaybeDriverStream stream = {}) {
  return driver([&] { return fill_rows(to, pitch, value, sizeof value, width, height, stream); });
}

}  // namespace

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return driver(
      [&] { return bytes == 0 ? cudaErrorInvalidValue : cudaMalloc(as_pointer(address), bytes); });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  return driver([&] {
    require(width != 0 && height != 0 &&
            (element_bytes == 4 || element_bytes == 8 || element_bytes == 16));
    return cudaMallocPitch(as_pointer(address), pitch, width, height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return driver([&] { return cudaMallocManaged(as_pointer(address), bytes, flags); });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return driver([&] { return cudaMallocAsync(as_pointer(address), bytes, stream); });
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return driver([&] { return cudaMallocHost(pointer, bytes); });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return driver([&] { return cudaHostAlloc(pointer, bytes, flags); });
}

CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return driver([&] { return cudaHostRegister(pointer, bytes, flags); });
}

CUresult cuMemHostUnregister(void* pointer) {
  return driver([&] { return cudaHostUnregister(pointer); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return driver([&] { return cudaHostGetDevicePointer(as_pointer(address), pointer, flags); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return driver([&] { return cudaFree(pointer_to(address)); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return driver([&] { return cudaFreeAsync(pointer_to(address), stream); });
}

CUresult cuMemFreeHost(void* pointer) {
  return driver([&] { return cudaFreeHost(pointer); });
}

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return driver([&] { return cudaMemGetInfo(free_bytes, total_bytes); });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return driver([&] { return find_allocation(address, base, bytes); });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return driver_copy(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return driver_copy(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return driver_copy(pointer_to(to), from, bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return driver_copy(pointer_to(to), from, bytes, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return driver_copy(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return driver_copy(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost, stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return driver_copy(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return driver_copy(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDeviceToDevice, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) { return driver_copy_2d(copy); }

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return driver_copy_2d(copy); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return driver_copy_2d(copy, stream);
}

CUresult cuMemsetD8(CUdeviceptr to, u8 value, size_t count) {
  return driver_fill(to, 0, value, count, 1);
}

CUresult cuMemsetD8Async(CUdeviceptr to, u8 value, size_t count, CUstream stream) {
  return driver_fill(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, u8 value, size_t width, size_t height) {
  return driver_fill(to, pitch, value, width, height);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, u8 value, size_t width, size_t height,
                           CUstream stream) {
  return driver_fill(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD16(CUdeviceptr to, u16 value, size_t count) {
  return driver_fill(to, 0, value, count, 1);
}

CUresult cuMemsetD16Async(CUdeviceptr to, u16 value, size_t count, CUstream stream) {
  return driver_fill(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, u16 value, size_t width, size_t height) {
  return driver_fill(to, pitch, value, width, height);
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, u16 value, size_t width, size_t height,
                            CUstream stream) {
  return driver_fill(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD32(CUdeviceptr to, u32 value, size_t count) {
  return driver_fill(to, 0, value, count, 1);
}

CUresult cuMemsetD32Async(CUdeviceptr to, u32 value, size_t count, CUstream stream) {
  return driver_fill(to, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, u32 value, size_t width, size_t height) {
  return driver_fill(to, pitch, value, width, height);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, u32 value, size_t width, size_t height,
                            CUstream stream) {
  return driver_fill(to, pitch, value, width, height, stream);
}

}  // extern "C"
