// The driver API: arrays, textures and surfaces.
#include <algorithm>

#include "sim/runtime/driver.hpp"

using namespace sim;

namespace {

cudaChannelFormatDesc format_of(CUarray_format format, unsigned channels) {
  const auto with = [&](int bits, cudaChannelFormatKind kind) {
    const auto width = [&](unsigned channel) { return channel < channels ? bits : 0; };
    return cudaChannelFormatDesc{width(0), width(1), width(2), width(3), kind};
  };
  if (format >= CU_AD_FORMAT_UNSIGNED_INT8 && format <= CU_AD_FORMAT_UNSIGNED_INT32)
    return with(8 << (format - CU_AD_FORMAT_UNSIGNED_INT8), cudaChannelFormatKindUnsigned);
  if (format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32)
    return with(8 << (format - CU_AD_FORMAT_SIGNED_INT8), cudaChannelFormatKindSigned);
  if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT)
    return with(format == CU_AD_FORMAT_HALF ? 16 : 32, cudaChannelFormatKindFloat);
  return with(8, cudaChannelFormatKindNV12);  // Stands for all that the runtime does not simulate.
}

cudaArray_t as_array(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

/// Also gives the format of its texels.
cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC* given, cudaChannelFormatDesc& format) {
  require(given && given->resType != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
  cudaResourceDesc resource{};
  resource.resType = static_cast<cudaResourceType>(given->resType);
  if (given->resType == CU_RESOURCE_TYPE_ARRAY) {
    resource.res.array.array = as_array(given->res.array.hArray);
    const cudaError_t error = cudaGetChannelDesc(&format, resource.res.array.array);
    require(error == cudaSuccess, error);
  } else if (given->resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = given->res.linear;
    format = format_of(linear.format, linear.numChannels);
    resource.res.linear = {pointer_to(linear.devPtr), format, linear.sizeInBytes};
  } else {
    const auto& rows = given->res.pitch2D;
    format = format_of(rows.format, rows.numChannels);
    resource.res.pitch2D = {pointer_to(rows.devPtr), format, rows.width, rows.height,
                            rows.pitchInBytes};
  }
  return resource;
}

cudaTextureDesc sampling_of(const CUDA_TEXTURE_DESC& given, const cudaChannelFormatDesc& format) {
  cudaTextureDesc sampling{};
  for (int axis = 0; axis < 3; ++axis)
    sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(given.addressMode[axis]);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(given.filterMode);
  // Unlike the runtime, the driver reads small integers as fractions unless it is told not to.
  const bool is_small_integer = format.f != cudaChannelFormatKindFloat && format.x < 32;
  if (is_small_integer && !(given.flags & CU_TRSF_READ_AS_INTEGER))
    sampling.readMode = cudaReadModeNormalizedFloat;
  sampling.normalizedCoords = (given.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  sampling.sRGB = (given.flags & CU_TRSF_SRGB) != 0;
  sampling.seamlessCubemap = (given.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0;
  std::ranges::copy(given.borderColor, sampling.borderColor);
  return sampling;
}

}  // namespace

extern "C" {

// The flags are numbered as the runtime's.
CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* p) {
  return driver([&] {
    require(p != nullptr);
    const cudaChannelFormatDesc format = format_of(p->Format, p->NumChannels);
    return cudaMalloc3DArray(reinterpret_cast<cudaArray_t*>(array), &format,
                             {p->Width, p->Height, p->Depth}, p->Flags);
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* p) {
  if (!p) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat{p->Width, p->Height, 0, p->Format, p->NumChannels, 0};
  return cuArray3DCreate(array, &flat);
}

CUresult cuArrayDestroy(CUarray array) {
  return driver([&] { return cudaFreeArray(as_array(array)); });
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return driver([&] {
    return cudaMemcpy2DToArray(as_array(to), offset, 0, from, bytes, bytes, 1,
                               cudaMemcpyHostToDevice);
  });
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return driver([&] {
    return cudaMemcpy2DFromArray(to, bytes, as_array(from), offset, 0, bytes, 1,
                                 cudaMemcpyDeviceToHost);
  });
}

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* given,
                           const CUDA_TEXTURE_DESC* how, const CUDA_RESOURCE_VIEW_DESC* view) {
  return driver([&] {
    require(how != nullptr);
    if (view) return refuse("resource views");
    cudaChannelFormatDesc format{};
    const cudaResourceDesc resource = resource_of(given, format);
    const cudaTextureDesc sampling = sampling_of(*how, format);
    return cudaCreateTextureObject(handle, &resource, &sampling, nullptr);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* given) {
  return driver([&] {
    cudaChannelFormatDesc format{};
    const cudaResourceDesc resource = resource_of(given, format);
    return cudaCreateSurfaceObject(handle, &resource);
  });
}

CUresult cuTexObjectDestroy(CUtexObject handle) {
  return driver([&] { return cudaDestroyTextureObject(handle); });
}

CUresult cuSurfObjectDestroy(CUsurfObject handle) {
  return driver([&] { return cudaDestroySurfaceObject(handle); });
}

}  // extern "C"
