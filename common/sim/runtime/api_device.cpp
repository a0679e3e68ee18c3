// The device, its limits, and errors.
#include <cstdio>
#include <span>

#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

constexpr u64 kLargestL2Bytes = 128 << 20;
constexpr u64 kMostStackBytes = 512 << 10;

void require_device(int device) {
  require(device == 0, cudaErrorInvalidDevice, "There is no device ", device,
          ". Devices are numbered from 0, and the simulator presents one.");
}

/// For settings that change only speed.
cudaError_t accept_hint() {
  return api([](Runtime&) {});
}

cudaDeviceProp properties_of(const Model& model) {
  cudaDeviceProp p{};
  const auto get = [&](cudaDeviceAttr attribute) { return *model.attribute(attribute); };
  std::snprintf(p.name, sizeof p.name, "Kernelcraft simulator");
  p.totalGlobalMem = Runtime::instance().device.memory.capacity;
  p.major = get(cudaDevAttrComputeCapabilityMajor);
  p.minor = get(cudaDevAttrComputeCapabilityMinor);
  p.multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
  p.warpSize = get(cudaDevAttrWarpSize);
  p.maxThreadsPerBlock = get(cudaDevAttrMaxThreadsPerBlock);
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = *model.attribute(cudaDevAttrMaxBlockDimX + axis);
    p.maxGridSize[axis] = *model.attribute(cudaDevAttrMaxGridDimX + axis);
  }
  p.maxThreadsPerMultiProcessor = get(cudaDevAttrMaxThreadsPerMultiProcessor);
  p.maxBlocksPerMultiProcessor = get(cudaDevAttrMaxBlocksPerMultiprocessor);
  p.regsPerBlock = get(cudaDevAttrMaxRegistersPerBlock);
  p.regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerMultiprocessor);
  p.sharedMemPerBlock = get(cudaDevAttrMaxSharedMemoryPerBlock);
  p.sharedMemPerBlockOptin = get(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  p.sharedMemPerMultiprocessor = get(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  p.reservedSharedMemPerBlock = get(cudaDevAttrReservedSharedMemoryPerBlock);
  p.totalConstMem = get(cudaDevAttrTotalConstantMemory);
  p.memPitch = get(cudaDevAttrMaxPitch);
  p.l2CacheSize = get(cudaDevAttrL2CacheSize);
  p.textureAlignment = get(cudaDevAttrTextureAlignment);
  p.texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
  p.surfaceAlignment = get(cudaDevAttrSurfaceAlignment);
  p.memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
  p.asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
  p.canMapHostMemory = get(cudaDevAttrCanMapHostMemory);
  p.concurrentKernels = get(cudaDevAttrConcurrentKernels);
  p.unifiedAddressing = get(cudaDevAttrUnifiedAddressing);
  p.streamPrioritiesSupported = get(cudaDevAttrStreamPrioritiesSupported);
  p.globalL1CacheSupported = get(cudaDevAttrGlobalL1CacheSupported);
  p.localL1CacheSupported = get(cudaDevAttrLocalL1CacheSupported);
  p.managedMemory = get(cudaDevAttrManagedMemory);
  p.concurrentManagedAccess = get(cudaDevAttrConcurrentManagedAccess);
  p.computePreemptionSupported = get(cudaDevAttrComputePreemptionSupported);
  p.canUseHostPointerForRegisteredMem = get(cudaDevAttrCanUseHostPointerForRegisteredMem);
  p.cooperativeLaunch = get(cudaDevAttrCooperativeLaunch);
  p.hostRegisterSupported = get(cudaDevAttrHostRegisterSupported);
  p.memoryPoolsSupported = get(cudaDevAttrMemoryPoolsSupported);
  p.clusterLaunch = get(cudaDevAttrClusterLaunch);
  p.persistingL2CacheMaxSize = get(cudaDevAttrMaxPersistingL2CacheSize);
  p.accessPolicyMaxWindowSize = get(cudaDevAttrMaxAccessPolicyWindowSize);
  p.maxTexture1D = get(cudaDevAttrMaxTexture1DWidth);
  p.maxTexture1DMipmap = get(cudaDevAttrMaxTexture1DMipmappedWidth);
  p.maxTextureCubemap = get(cudaDevAttrMaxTextureCubemapWidth);
  p.maxSurface1D = get(cudaDevAttrMaxSurface1DWidth);
  p.maxSurfaceCubemap = get(cudaDevAttrMaxSurfaceCubemapWidth);
  // The attributes for the axes of each follow one another.
  const auto get_axes = [&](std::span<int> sizes, int attribute) {
    for (int& size : sizes) size = *model.attribute(attribute++);
  };
  get_axes(p.maxTexture2D, cudaDevAttrMaxTexture2DWidth);
  get_axes(p.maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth);
  get_axes(p.maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth);
  get_axes(p.maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth);
  get_axes(p.maxTexture3D, cudaDevAttrMaxTexture3DWidth);
  get_axes(p.maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt);
  get_axes(p.maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth);
  get_axes(p.maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth);
  get_axes(p.maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth);
  get_axes(p.maxSurface2D, cudaDevAttrMaxSurface2DWidth);
  get_axes(p.maxSurface3D, cudaDevAttrMaxSurface3DWidth);
  get_axes(p.maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth);
  get_axes(p.maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth);
  get_axes(p.maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth);
#if CUDART_VERSION < 13000
  p.clockRate = get(cudaDevAttrClockRate);
  p.memoryClockRate = get(cudaDevAttrMemoryClockRate);
  p.deviceOverlap = get(cudaDevAttrGpuOverlap);
#endif
  return p;
}

u64& limit_of(Runtime& runtime, cudaLimit limit) {
  u64* value = runtime.device.limits.find(limit);
  require(value != nullptr, cudaErrorUnsupportedLimit);
  require(limit != cudaLimitPersistingL2CacheSize || runtime.device.model.capability >= 80,
          cudaErrorUnsupportedLimit, "Persisting accesses need compute capability 8.0.");
  return *value;
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() {
  const cudaError_t error = Runtime::instance().tell_last_error();
  last_error() = cudaSuccess;
  return error;
}

cudaError_t cudaPeekAtLastError() { return Runtime::instance().tell_last_error(); }
const char* cudaGetErrorName(cudaError_t error) { return error_name(error); }
const char* cudaGetErrorString(cudaError_t error) { return error_description(error); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api_despite_fault([&](Runtime&) { give(version, CUDART_VERSION); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return api_despite_fault([&](Runtime&) {
    initialize_driver();
    give(count, 1);
  });
}

cudaError_t cudaGetDevice(int* device) {
  return api_despite_fault([&](Runtime&) {
    initialize_driver();
    give(device, 0);
  });
}

cudaError_t cudaSetDevice(int device) {
  return api_despite_fault([&](Runtime&) {
    require_device(device);
    use_primary_context();
  });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&](Runtime& runtime) { runtime.device_flags = flags | cudaDeviceMapHost; });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&](Runtime& runtime) { give(flags, runtime.device_flags); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api_despite_fault([&](Runtime& runtime) {
    require_device(device);
    give(properties, properties_of(runtime.device.model));
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_despite_fault([&](Runtime& runtime) {
    require_device(device);
    const auto known = runtime.device.model.attribute(attribute);
    require(known.has_value());
    give(value, *known);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return api([&](Runtime&) {
    require_device(device);
    require_device(peer);
    give(can_access, 0);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&](Runtime& runtime) {
    runtime.finish(nullptr);
    require(limit != cudaLimitStackSize || value <= kMostStackBytes, cudaErrorInvalidValue,
            "A thread's stack can have at most ", kMostStackBytes, " bytes.");
    require(limit != cudaLimitPersistingL2CacheSize || value <= kLargestL2Bytes,
            cudaErrorInvalidValue, "No GPU's L2 cache has ", value,
            " bytes. Ask for persistingL2CacheMaxSize at most.");
    // Programs that ask for a real GPU's megabytes should run with this small cache too.
    if (limit == cudaLimitPersistingL2CacheSize)
      value = std::min<u64>(value,
                            *runtime.device.model.attribute(cudaDevAttrMaxPersistingL2CacheSize));
    limit_of(runtime, limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api([&](Runtime& runtime) { give(value, limit_of(runtime, limit)); });
}

cudaError_t cudaDeviceSynchronize() {
  return api([](Runtime& runtime) { runtime.wait(runtime.streams.end_of_all()); });
}

cudaError_t cudaDeviceReset() {
  cudaDeviceSynchronize();
  return api_despite_fault([](Runtime& runtime) { runtime.reset(); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&](Runtime& runtime) { runtime.device.limits.cache_preference = preference; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&](Runtime& runtime) { give(preference, runtime.device.limits.cache_preference); });
}

// Only Kepler could change the width of its banks.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return api([&](Runtime&) { give(banks, cudaSharedMemBankSizeFourByte); });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc*,
                                                 int device) {
  return api([&](Runtime& runtime) {
    require_device(device);
    give(width, *runtime.device.model.attribute(cudaDevAttrMaxTexture1DLinearWidth));
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return accept_hint(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return accept_hint(); }
cudaError_t cudaCtxResetPersistingL2Cache() { return accept_hint(); }
cudaError_t cudaProfilerStart() { return accept_hint(); }
cudaError_t cudaProfilerStop() { return accept_hint(); }

}  // extern "C"
