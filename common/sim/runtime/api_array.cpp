// CUDA arrays, channel formats, and the copies that treat an array as one run of bytes.
#include <algorithm>
#include <utility>

#include "ptx/text.hpp"
#include "sim/runtime/transfers.hpp"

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
  if (flags &
      ~(cudaArrayLayered | cudaArrayCubemap | cudaArraySurfaceLoadStore | cudaArrayTextureGather))
    unsupported("sparse arrays, and arrays for graphics");
  Texels texels = texels_with(format);
  texels.layered = (flags & cudaArrayLayered) != 0;
  texels.is_cubemap = (flags & cudaArrayCubemap) != 0;
  require(!texels.is_cubemap ||
              (extent.width == extent.height &&
               (texels.layered ? extent.depth % kCubeFaces == 0 : extent.depth == kCubeFaces)),
          cudaErrorInvalidValue,
          "A cubemap's faces are square, and its depth is 6, or 6 for each layer.");
  const bool is_stack = texels.layered || texels.is_cubemap;
  texels.dimensions = extent.height == 0 ? 1 : extent.depth == 0 || is_stack ? 2 : 3;
  const auto limit = [&](cudaDeviceAttr first, int axis) {
    return static_cast<u64>(*model.attribute(first + axis));
  };
  const bool is_deep = extent.depth > limit(cudaDevAttrMaxTexture3DWidth, 2);
  const cudaDeviceAttr limits = is_stack                 ? cudaDevAttrMaxTexture2DLayeredWidth
                                : is_deep                ? cudaDevAttrMaxTexture3DWidthAlt
                                : texels.dimensions == 3 ? cudaDevAttrMaxTexture3DWidth
                                                         : cudaDevAttrMaxTexture2DWidth;
  require(extent.width != 0 && extent.width <= limit(limits, 0) &&
          extent.height <= limit(limits, 1));
  require(is_stack || texels.dimensions == 3 ? extent.depth != 0 && extent.depth <= limit(limits, 2)
                                             : extent.depth == 0);
  const auto length = [](std::size_t given) { return std::max(static_cast<u32>(given), 1U); };
  texels.size = {length(extent.width), length(extent.height), length(extent.depth)};
  texels.row_pitch = extent.width * texels.texel_bytes();
  return texels;
}

void release_array(Runtime& runtime, cudaArray_t array) {
  GlobalMemory& memory = runtime.device.memory;
  memory.release(*memory.find(runtime.arrays.at(array).texels.address));
  runtime.arrays.remove(array);
}

/// One end of a copy: a place in an array, or else ordinary memory.
struct CopyEnd {
  const void* memory = nullptr;
  cudaArray_const_t array = nullptr;
  size_t x = 0, y = 0;
};

/// The bytes run on from one row into the next.
cudaError_t copy_run(CopyEnd to, CopyEnd from, size_t bytes, cudaMemcpyKind kind,
                     std::optional<cudaStream_t> stream = {}) {
  const cudaError_t error = api([&](Runtime& runtime) {
    for (CopyEnd* end : {&to, &from}) {
      if (end->memory) continue;
      const Texels& texels = runtime.arrays.at(const_cast<cudaArray_t>(end->array)).texels;
      require(kind != cudaMemcpyHostToHost &&
                  kind != (end == &to ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
              cudaErrorInvalidMemcpyDirection, "An array lies on the device.");
      require(end->x < texels.row_pitch && end->y < texels.size.y &&
                  bytes <= (texels.size.y - end->y) * texels.row_pitch - end->x,
              cudaErrorInvalidValue, "The array has ", texels.size.y, " rows of ", texels.row_pitch,
              " bytes, and the copy does not fit in them.");
      end->memory = reinterpret_cast<void*>(texels.address_of(0, end->y, 0) + end->x);
    }
  });
  if (error != cudaSuccess) return error;
  void* const target = const_cast<void*>(to.memory);
  return stream ? cudaMemcpyAsync(target, from.memory, bytes, kind, *stream)
                : cudaMemcpy(target, from.memory, bytes, kind);
}

}  // namespace

Array& sim::mipmap_at(Runtime& runtime, cudaMipmappedArray_const_t handle) {
  Array& first = runtime.arrays.at(reinterpret_cast<cudaArray_t>(address_of(handle)));
  require(!first.levels.empty(), cudaErrorInvalidResourceHandle, "The array is not mipmapped.");
  return first;
}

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
    release_array(runtime, array);
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle,
                                     const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned levels, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(handle != nullptr);
    const bool is_stack = (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
    const auto halve = [](size_t& length) { length = length > 1 ? length / 2 : length; };
    std::vector<cudaArray_t> arrays;
    // There is at least one level, and none after that of a single texel.
    for (bool is_last = false; !is_last;) {
      const cudaError_t error = cudaMalloc3DArray(&arrays.emplace_back(), format, extent, flags);
      require(error == cudaSuccess, error);
      is_last = arrays.size() >= levels ||
                std::max({extent.width, extent.height, is_stack ? 0 : extent.depth}) == 1;
      halve(extent.width);
      halve(extent.height);
      if (!is_stack) halve(extent.depth);
    }
    runtime.arrays.at(arrays.front()).levels = arrays;
    *handle = reinterpret_cast<cudaMipmappedArray_t>(arrays.front());
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap,
                                       unsigned level) {
  return api([&](Runtime& runtime) {
    const std::vector<cudaArray_t>& levels = mipmap_at(runtime, mipmap).levels;
    require(level < levels.size(), cudaErrorInvalidValue, "The last level is ", levels.size() - 1,
            ".");
    give(array, levels[level]);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  return api([&](Runtime& runtime) {
    if (!mipmap) return;
    runtime.wait(runtime.streams.end_of_uncaptured());
    for (cudaArray_t level : std::exchange(mipmap_at(runtime, mipmap).levels, {}))
      release_array(runtime, level);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return copy_run({nullptr, to, x, y}, {from}, bytes, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run({nullptr, to, x, y}, {from}, bytes, kind, stream);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy_run({to}, {nullptr, from, x, y}, bytes, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run({to}, {nullptr, from, x, y}, bytes, kind, stream);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t x, size_t y, size_t bytes, cudaMemcpyKind kind) {
  return copy_run({nullptr, to, to_x, to_y}, {nullptr, from, x, y}, bytes, kind);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t x, size_t y, size_t width,
                                     size_t height, cudaMemcpyKind kind) {
  Layout source{};
  const cudaError_t error = api([&](Runtime& runtime) {
    source =
        layout_of(runtime.arrays.at(const_cast<cudaArray_t>(from)), {x, y, 0}, {width, height});
  });
  return error != cudaSuccess
             ? error
             : cudaMemcpy2DToArray(to, to_x, to_y, reinterpret_cast<void*>(source.address),
                                   source.row_pitch, width, height, kind);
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
