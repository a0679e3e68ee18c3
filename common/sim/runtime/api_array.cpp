// CUDA arrays and channel formats.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

Texels sim::texels_with(const cudaChannelFormatDesc& format) {
  if (format.f > cudaChannelFormatKindNone)
    unsupported("packed, compressed or planar channel formats");
  const int bits = format.x;
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  const u32 channels = format.w != 0 ? 4 : format.y != 0 ? 2 : 1;
  require(format.f != cudaChannelFormatKindNone &&
              (bits == 32 || bits == 16 || (bits == 8 && !is_float)) &&
              format.y == (channels > 1 ? bits : 0) && format.z == (channels > 2 ? bits : 0) &&
              format.w == format.z,
          cudaErrorInvalidChannelDescriptor);
  Texels texels;
  texels.channels = channels;
  texels.channel = {is_float ? (bits == 16 ? Type::Kind::F16 : Type::Kind::Real)
                    : format.f == cudaChannelFormatKindSigned ? Type::Kind::Signed
                                                              : Type::Kind::Unsigned,
                    static_cast<u8>(bits / 8)};
  return texels;
}

namespace {

Texels texels_for(const Model& model, const cudaChannelFormatDesc& format, cudaExtent extent,
                  unsigned flags) {
  if (flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayTextureGather))
    unsupported("cubemaps and sparse arrays");
  Texels texels = texels_with(format);
  texels.layered = (flags & cudaArrayLayered) != 0;
  texels.dimensions = extent.height == 0 ? 1 : extent.depth == 0 || texels.layered ? 2 : 3;
  const auto limit = [&](cudaDeviceAttr first, int axis) {
    return static_cast<u64>(*model.attribute(first + axis));
  };
  const bool is_deep = extent.depth > limit(cudaDevAttrMaxTexture3DWidth, 2);
  const cudaDeviceAttr limits = texels.layered           ? cudaDevAttrMaxTexture2DLayeredWidth
                                : is_deep                ? cudaDevAttrMaxTexture3DWidthAlt
                                : texels.dimensions == 3 ? cudaDevAttrMaxTexture3DWidth
                                                         : cudaDevAttrMaxTexture2DWidth;
  require(extent.width != 0 && extent.width <= limit(limits, 0) &&
          extent.height <= limit(limits, 1));
  require(texels.layered || texels.dimensions == 3
              ? extent.depth != 0 && extent.depth <= limit(limits, 2)
              : extent.depth == 0);
  const auto length = [](std::size_t given) { return std::max(static_cast<u32>(given), 1U); };
  texels.size = {length(extent.width), length(extent.height), length(extent.depth)};
  texels.row_pitch = extent.width * texels.texel_bytes();
  return texels;
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(array && format);
    Texels texels = texels_for(runtime.device.model, *format, extent, flags);
    void* memory = nullptr;
    const cudaError_t error = cudaMalloc(&memory, texels.size.volume() * texels.texel_bytes());
    require(error == cudaSuccess, error);
    texels.address = address_of(memory);
    *array = runtime.arrays.add({texels, *format, extent, flags});
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&](Runtime& runtime) {
    if (!array) return;
    runtime.wait(runtime.streams.end_of_uncaptured());
    GlobalMemory& memory = runtime.device.memory;
    memory.release(*memory.find(runtime.arrays.at(array).texels.address));
    runtime.arrays.remove(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t handle) {
  return api([&](Runtime& runtime) {
    const Array& array = runtime.arrays.at(handle);
    if (format) *format = array.format;
    if (extent) *extent = array.extent;
    if (flags) *flags = array.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

}  // extern "C"
