// Questions about kernels, and their settings.
#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api([&](Runtime& runtime) {
    const Kernel& kernel = runtime.registry.kernel(function);
    give(attributes, cudaFuncAttributes{});
    attributes->sharedSizeBytes = kernel.static_shared_bytes;
    attributes->localSizeBytes = kernel.resources.stack_bytes;
    attributes->numRegs = static_cast<int>(kernel.resources.registers);
    attributes->maxThreadsPerBlock =
        static_cast<int>(runtime.device.model.max_block_threads(kernel));
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(kernel.max_dynamic_shared_bytes);
    attributes->ptxVersion = kernel.architecture;
    attributes->binaryVersion = runtime.device.model.capability;
    attributes->preferredShmemCarveout = -1;
    const Dim3 cluster = kernel.required_cluster.value_or(Dim3{0, 0, 0});
    attributes->requiredClusterWidth = static_cast<int>(cluster.x);
    attributes->requiredClusterHeight = static_cast<int>(cluster.y);
    attributes->requiredClusterDepth = static_cast<int>(cluster.z);
    attributes->clusterDimMustBeSet = kernel.needs_cluster;
    attributes->nonPortableClusterSizeAllowed = kernel.allows_large_clusters;
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api([&](Runtime& runtime) {
    Kernel& kernel = runtime.registry.kernel(function);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
      return require(value >= -1 && value <= 100);
    if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) return;
    if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.allows_large_clusters = value != 0;
      return;
    }
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      unsupported("cudaFuncSetAttribute with attribute ", static_cast<int>(attribute));
    const i64 limit = *runtime.device.model.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    require(value >= 0 && value <= limit - kernel.static_shared_bytes, cudaErrorInvalidValue,
            "It asks for ", value,
            " bytes of dynamic shared memory, and this kernel can have at most ",
            limit - kernel.static_shared_bytes, ".");
    kernel.max_dynamic_shared_bytes = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return api([&](Runtime& runtime) { runtime.registry.kernel(function); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return api([&](Runtime& runtime) {
    require(threads > 0);
    const Kernel& kernel = runtime.registry.kernel(function);
    give(blocks, static_cast<int>(runtime.device.model.blocks_per_multiprocessor(kernel, threads,
                                                                                 shared_bytes)));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function,
                                                      int blocks, int threads) {
  return api([&](Runtime& runtime) {
    const Kernel& kernel = runtime.registry.kernel(function);
    const auto fit = [&](u64 each) {
      return runtime.device.model.blocks_per_multiprocessor(kernel, threads, each) >=
             static_cast<u32>(blocks);
    };
    require(blocks > 0 && threads > 0 && fit(0), cudaErrorInvalidValue,
            "A multiprocessor cannot hold so many blocks of this size.");
    u64 most = 0;
    for (u64 step = std::bit_floor(u64{kernel.max_dynamic_shared_bytes}); step != 0; step /= 2)
      most += fit(most + step) ? step : 0;
    give(bytes, most);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t* config) {
  return api([&](Runtime& runtime) {
    require(config != nullptr);
    const Kernel& kernel = runtime.registry.kernel(function);
    give(blocks, static_cast<int>(kernel.required_cluster
                                      ? kernel.required_cluster->volume()
                                      : runtime.device.model.max_cluster_blocks(kernel)));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return api([&](Runtime& runtime) {
    require(config != nullptr);
    const Model& model = runtime.device.model;
    const Kernel& kernel = runtime.registry.kernel(function);
    const auto cluster = kernel.required_cluster ? kernel.required_cluster : cluster_in(*config);
    require(
        cluster && cluster->volume() != 0 && cluster->volume() <= model.max_cluster_blocks(kernel),
        cudaErrorInvalidClusterSize);
    const dim3 block = config->blockDim;
    const u64 blocks =
        u64{1} * model.multiprocessors *
        model.blocks_per_multiprocessor(kernel, Dim3{block.x, block.y, block.z}.volume(),
                                        config->dynamicSmemBytes);
    // A real GPU has room for any cluster whose blocks fit at all.
    give(clusters, static_cast<int>(round_up(blocks, cluster->volume()) / cluster->volume()));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return api([&](Runtime& runtime) {
    runtime.registry.kernel(function);
    give(handle, static_cast<cudaFunction_t>(const_cast<void*>(function)));
  });
}

#if CUDART_VERSION >= 12010
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(handle), function);
}
#endif

}  // extern "C"
