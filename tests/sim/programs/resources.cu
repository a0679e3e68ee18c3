// Arrays, cubemaps, mipmaps, pools and the attributes of streams.
#include <cuda.h>
#include <dlfcn.h>

#include <numeric>

#include "scenarios.cuh"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

const cudaChannelFormatDesc kFloats = cudaCreateChannelDesc<float>();

std::vector<float> rising(std::size_t count, float first = 0) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void fill(cudaArray_t array, cudaExtent extent, float first = 0) {
  std::vector<float> values = rising(extent.width * extent.height * extent.depth, first);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {values.data(), extent.width * sizeof(float), extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
}

cudaTextureObject_t texture_on(cudaArray_t array) {
  cudaResourceDesc resource{};
  resource.res.array.array = array;
  cudaTextureDesc sampling{};
  sampling.normalizedCoords = 1;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

std::vector<float> fetched(int count, void (*kernel)(float*, cudaTextureObject_t),
                           cudaTextureObject_t texture) {
  float* results = uninitialized<float>(count);
  kernel<<<1, count>>>(results, texture);
  return download(results, count);
}

SCENARIO(array_as_one_run) {
  cudaArray_t array = nullptr, other = nullptr;
  OK(cudaMallocArray(&array, &kFloats, 4, 3));
  OK(cudaMallocArray(&other, &kFloats, 4, 3));
  const std::vector<float> values = rising(12);
  OK(cudaMemcpyToArray(array, 0, 0, values.data(), 48, cudaMemcpyHostToDevice));
  OK(cudaMemcpyArrayToArray(other, 0, 0, array, 0, 0, 48));
  OK(cudaMemcpy2DArrayToArray(other, 0, 1, array, 8, 0, 8, 2));
  std::vector<float> back(7);
  OK(cudaMemcpyFromArray(back.data(), other, 12, 0, 28, cudaMemcpyDeviceToHost));
  EXPECT(back == std::vector<float>{3, 2, 3, 6, 7, 6, 7});
  FAILS(cudaMemcpyToArray(array, 4, 0, values.data(), 48, cudaMemcpyHostToDevice),
        cudaErrorInvalidValue);
  FAILS(cudaMemcpy(array, values.data(), 48, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
}

/// The direction to the centre of a texel, in a cubemap with faces of 2 by 2.
__device__ float3 towards(int texel) {
  const float s = texel % 2 == 0 ? -1 : 1, t = texel / 2 % 2 == 0 ? -1 : 1;
  const float3 on_face[] = {{2, -t, -s}, {-2, -t, s}, {s, 2, t},
                            {s, -2, -t}, {s, -t, 2},  {-s, -t, -2}};
  return on_face[texel / 4 % 6];
}

__global__ void read_cube(float* results, cudaTextureObject_t cube) {
  const float3 d = towards(global_index());
  results[threadIdx.x] = texCubemap<float>(cube, d.x, d.y, d.z);
}

__global__ void read_cubes(float* results, cudaTextureObject_t cubes) {
  const float3 d = towards(global_index());
  results[threadIdx.x] = texCubemapLayered<float>(cubes, d.x, d.y, d.z, global_index() / 24);
}

__global__ void read_faces(float* results, cudaSurfaceObject_t cube) {
  const int texel = global_index();
  results[texel] = surfCubemapread<float>(cube, texel % 2 * 4, texel / 2 % 2, texel / 4);
}

__global__ void read_levels(float* results, cudaTextureObject_t mipmap) {
  const float details[] = {0.25F, 0.75F, 5};
  results[threadIdx.x] = tex2DLod<float>(mipmap, 0.9F, 0.1F, details[threadIdx.x]);
}

SCENARIO(cubemaps) {
  cudaArray_t single = nullptr, layered = nullptr;
  FAILS(cudaMalloc3DArray(&single, &kFloats, {2, 2, 5}, cudaArrayCubemap), cudaErrorInvalidValue);
  OK(cudaMalloc3DArray(&single, &kFloats, {2, 2, 6}, cudaArrayCubemap));
  OK(cudaMalloc3DArray(&layered, &kFloats, {2, 2, 18}, cudaArrayCubemap | cudaArrayLayered));
  fill(single, {2, 2, 6});
  fill(layered, {2, 2, 18});
  EXPECT(fetched(24, read_cube, texture_on(single)) == rising(24));
  EXPECT(fetched(72, read_cubes, texture_on(layered)) == rising(72));
}

SCENARIO(cubemap_as_surface) {
  cudaResourceDesc resource{};
  OK(cudaMalloc3DArray(&resource.res.array.array, &kFloats, {2, 2, 6},
                       cudaArrayCubemap | cudaArraySurfaceLoadStore));
  fill(resource.res.array.array, {2, 2, 6});
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  EXPECT(fetched(24, read_faces, surface) == rising(24));
}

__global__ void read_with_and_without_level(float* results, cudaTextureObject_t mipmap) {
  results[threadIdx.x] = threadIdx.x == 0 ? tex2DLod<float>(mipmap, 0.6F, 0.4F, 0.1F)
                                          : tex2D<float>(mipmap, 0.6F, 0.4F);
}

SCENARIO(trilinear_filtering) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &kFloats, {4, 4, 0}, 3));
  for (unsigned level = 0; level < 3; ++level) {
    cudaArray_t array = nullptr;
    OK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, {4U >> level, 4U >> level, 1}, 256.0F * static_cast<float>(level));
  }
  cudaTextureDesc sampling{};
  sampling.filterMode = sampling.mipmapFilterMode = cudaFilterModeLinear;
  sampling.mipmapLevelBias = 0.75F;
  sampling.maxMipmapLevelClamp = 2;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  // As a GPU of capability 9.0 gave them, with its 8-bit weights.
  EXPECT(fetched(2, read_with_and_without_level, texture) ==
         std::vector<float>{219.070312F, 6.3046875F});
}

SCENARIO(mipmaps) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  OK(cudaMallocMipmappedArray(&mipmap, &kFloats, {4, 2, 0}, 3));
  for (unsigned level = 0; level < 3; ++level) {
    cudaArray_t array = nullptr;
    OK(cudaGetMipmappedArrayLevel(&array, mipmap, level));
    fill(array, {4U >> level, level == 0 ? 2U : 1U, 1}, 100.0F * static_cast<float>(level));
  }
  const auto read_with = [&](cudaTextureFilterMode between, float last) {
    cudaTextureDesc sampling{};
    sampling.normalizedCoords = 1;
    sampling.mipmapFilterMode = between;
    sampling.maxMipmapLevelClamp = last;
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return fetched(3, read_levels, texture);
  };
  EXPECT(read_with(cudaFilterModePoint, 9) == std::vector<float>{3, 101, 200});
  EXPECT(read_with(cudaFilterModeLinear, 9) == std::vector<float>{27.5F, 76.5F, 200});
  EXPECT(read_with(cudaFilterModePoint, 0) == std::vector<float>{3, 3, 3});
  OK(cudaFreeMipmappedArray(mipmap));
}

// The headers turn some names into those of newer versions.
#define SPELT(name) #name
#define DRIVER(name, ...)                     \
  EXPECT(reinterpret_cast<decltype(&(name))>( \
             dlsym(dlopen("libcuda.so.1", RTLD_NOW), SPELT(name)))(__VA_ARGS__) == CUDA_SUCCESS)

// PyTorch makes these calls as it starts.
SCENARIO(state_and_logs) {
  unsigned flags = ~0U;
  int is_active = 0;
  EXPECT(cudaSetDeviceFlags(cudaDeviceScheduleYield) == cudaSuccess);
  DRIVER(cuDevicePrimaryCtxGetState, 0, &flags, &is_active);
  EXPECT((flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_YIELD && is_active == 1);
#if CUDA_VERSION >= 12090
  CUlogsCallbackHandle handle = nullptr;
  DRIVER(cuLogsRegisterCallback, [](void*, CUlogLevel, char*, size_t) {}, nullptr, &handle);
  DRIVER(cuLogsUnregisterCallback, handle);
#endif
}

__global__ void read_row(float* results, cudaTextureObject_t image) {
  results[threadIdx.x] = tex2D<float>(image, static_cast<float>(threadIdx.x), 1);
}

SCENARIO(texture_from_the_driver) {
  OK(cudaSetDevice(0));
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  DRIVER(cuArrayCreate, &resource.res.array.hArray, &shape);
  const unsigned char bytes[] = {1, 2, 255, 0};
  CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                     .srcHost = bytes,
                     .srcPitch = 2,
                     .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                     .dstArray = resource.res.array.hArray,
                     .WidthInBytes = 2,
                     .Height = 2};
  DRIVER(cuMemcpy2D, &copy);
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture = 0;
  DRIVER(cuTexObjectCreate, &texture, &resource, &sampling, nullptr);
  EXPECT(fetched(2, read_row, texture) == std::vector<float>{1, 0});
  DRIVER(cuTexObjectDestroy, texture);
  DRIVER(cuArrayDestroy, resource.res.array.hArray);
}

SCENARIO(persisting_accesses) {
  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT(properties.persistingL2CacheMaxSize > 0 &&
         properties.persistingL2CacheMaxSize < properties.l2CacheSize);
  std::size_t set_aside = 0;
  OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, properties.persistingL2CacheMaxSize));
  OK(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize));
  EXPECT(set_aside == static_cast<std::size_t>(properties.persistingL2CacheMaxSize));

  FAILS(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 30), cudaErrorInvalidValue);

  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  cudaStreamAttrValue value{}, kept{};
  value.accessPolicyWindow = {zeros(1024), 4096, 0.5F, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  OK(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &kept));
  EXPECT(kept.accessPolicyWindow.num_bytes == 4096 && kept.accessPolicyWindow.hitRatio == 0.5F);
  value.accessPolicyWindow.num_bytes = properties.accessPolicyMaxWindowSize + 4096UL;
  FAILS(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value),
        cudaErrorInvalidValue);
  OK(cudaCtxResetPersistingL2Cache());
}

__global__ void set_to(int* value, int number) { *value = number; }

#if CUDART_VERSION >= 13000
SCENARIO(pools_of_host_and_managed_memory) {
  for (const auto type : {cudaMemAllocationTypePinned, cudaMemAllocationTypeManaged}) {
    cudaMemPoolProps properties{type};
    properties.location.type = cudaMemLocationTypeHost;
    cudaMemPool_t pool = nullptr;
    OK(cudaMemPoolCreate(&pool, &properties));
    const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    if (type == cudaMemAllocationTypePinned) OK(cudaMemPoolSetAccess(pool, &access, 1));
    int* value = nullptr;
    OK(cudaMallocFromPoolAsync(&value, sizeof(int), pool, nullptr));
    set_to<<<1, 1>>>(value, 8);
    OK(cudaDeviceSynchronize());
    EXPECT(*value == 8);
    OK(cudaFreeAsync(value, nullptr));
  }
}
#endif

SCENARIO(questions_for_one_device) {
  int *from = counting(2), *to = zeros(2);
  OK(cudaMemcpyPeer(to, 0, from, 0, 2 * sizeof(int)));
  EXPECT(value_at(to + 1) == 2);
  FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessUnsupported);
  cudaFuncCache preference{};
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  OK(cudaDeviceGetCacheConfig(&preference));
  EXPECT(preference == cudaFuncCachePreferShared);

  std::size_t bytes = 0;
  int blocks = 0;
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, set_to, 8, 64));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, set_to, 64, bytes));
  EXPECT(bytes > 16384 && blocks >= 7 && blocks <= 8);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
