// Texture and surface objects.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

Texels texels_in_memory(const Device& device, const void* pointer,
                        const cudaChannelFormatDesc& format) {
  Texels texels = texels_with(format);
  texels.address = address_of(pointer);
  require(pointer && texels.address % *device.model.attribute(cudaDevAttrTextureAlignment) == 0);
  return texels;
}

Texels texels_of(Runtime& runtime, const cudaResourceDesc& resource) {
  const auto limit = [&](cudaDeviceAttr which) {
    return static_cast<u64>(*runtime.device.model.attribute(which));
  };
  if (resource.resType == cudaResourceTypeArray)
    return runtime.arrays.at(resource.res.array.array).texels;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    return mipmap_at(runtime, resource.res.mipmap.mipmap).texels;
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& linear = resource.res.linear;
    Texels texels = texels_in_memory(runtime.device, linear.devPtr, linear.desc);
    const u64 count = linear.sizeInBytes / texels.texel_bytes();
    require(count <= limit(cudaDevAttrMaxTexture1DLinearWidth));
    texels.size.x = static_cast<u32>(count);
    return texels;
  }
  require(resource.resType == cudaResourceTypePitch2D);
  const auto& pitched = resource.res.pitch2D;
  Texels texels = texels_in_memory(runtime.device, pitched.devPtr, pitched.desc);
  require(pitched.width != 0 && pitched.width <= limit(cudaDevAttrMaxTexture2DLinearWidth));
  require(pitched.height != 0 && pitched.height <= limit(cudaDevAttrMaxTexture2DLinearHeight));
  require(pitched.pitchInBytes <= limit(cudaDevAttrMaxTexture2DLinearPitch) &&
          pitched.pitchInBytes % limit(cudaDevAttrTexturePitchAlignment) == 0);
  texels.size = {static_cast<u32>(pitched.width), static_cast<u32>(pitched.height)};
  texels.row_pitch = pitched.pitchInBytes;
  texels.dimensions = 2;
  return texels;
}

void require_sampling(const cudaTextureDesc& sampling, Type channel) {
  if (sampling.sRGB != 0) unsupported("sRGB textures");
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat;
  require(!normalizes || (channel.is_integer() && channel.bytes < 4), cudaErrorInvalidNormSetting);
  require(sampling.filterMode == cudaFilterModePoint || normalizes || !channel.is_integer(),
          cudaErrorInvalidFilterSetting);
  require(std::ranges::max(sampling.addressMode) <= cudaAddressModeBorder);
}

/// Handles are never used again, so a kernel that has a stale one is found out.
u64 add_object(Device& device, const Texture& texture) {
  static u64 last_handle = 0;
  device.textures.emplace(++last_handle, texture);
  return last_handle;
}

const Texture& object_at(Runtime& runtime, u64 handle) {
  const auto found = runtime.device.textures.find(handle);
  require(found != runtime.device.textures.end(), cudaErrorInvalidValue,
          "There is no such object, or it has been destroyed.");
  return found->second;
}

cudaError_t destroy_object(u64 handle) {
  return api([&](Runtime& runtime) {
    if (handle == 0) return;
    runtime.finish(nullptr);
    require(runtime.device.textures.erase(handle) != 0);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling,
                                    const cudaResourceViewDesc* view) {
  return api([&](Runtime& runtime) {
    require(handle && resource && sampling);
    if (view) unsupported("resource views");
    const Texels texels = texels_of(runtime, *resource);
    require_sampling(*sampling, texels.channel);
    const bool is_linear = resource->resType == cudaResourceTypeLinear;
    Texture texture{is_linear ? Texture::Kind::Linear : Texture::Kind::Sampled, texels, *sampling,
                    *resource};
    if (resource->resType == cudaResourceTypeMipmappedArray) {
      const auto& levels = mipmap_at(runtime, resource->res.mipmap.mipmap).levels;
      for (std::size_t level = 1; level < levels.size(); ++level)
        texture.smaller_levels.push_back(runtime.arrays.at(levels[level]).texels);
    }
    if (texels.is_cubemap && sampling->seamlessCubemap != 0 &&
        sampling->filterMode == cudaFilterModeLinear) {
      unsupported("filtering across the seams of a cubemap");
    }
    *handle = add_object(runtime.device, texture);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return api([&](Runtime& runtime) {
    require(handle && resource && resource->resType == cudaResourceTypeArray);
    *handle = add_object(runtime.device,
                         {Texture::Kind::Surface, texels_of(runtime, *resource), {}, *resource});
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t handle) {
  return api([&](Runtime& runtime) { give(resource, object_at(runtime, handle).resource); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t handle) {
  return cudaGetTextureObjectResourceDesc(resource, handle);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  return api([&](Runtime& runtime) { give(sampling, object_at(runtime, handle).sampling); });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) { return destroy_object(handle); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { return destroy_object(handle); }

}  // extern "C"
