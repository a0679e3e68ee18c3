#include "sim/machine/model.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>

#include "sim/machine/timeline.hpp"

namespace sim {
namespace {

/// Registers go to warps in units of 256, within each quarter of a multiprocessor.
u32 warps_that_registers_allow(const Kernel& kernel) {
  const u64 per_warp = round_up(std::max(kernel.resources.registers, 1U) * kWarpSize, 256);
  return static_cast<u32>(Model::kRegisters / 4 / per_warp * 4);
}

}  // namespace

bool Launch::is_given(const Region& region) const {
  for (std::size_t at = 0; at + sizeof(u64) <= parameters.size(); at += sizeof(u64)) {
    if (region.contains(read_as<u64>(&parameters[at]), 1)) return true;
  }
  return false;
}

Model::Model(int capability, int multiprocessors)
    : capability(capability), multiprocessors(multiprocessors) {
  const bool data_centre = capability == 80 || (capability >= 90 && capability < 110);
  if (capability < 80) {
    threads_per_multiprocessor = 1024;
    shared_bytes_per_multiprocessor = 64 << 10;
    reserved_shared_bytes = 0;
  }
  if (capability < 89) max_blocks_per_multiprocessor = 16;
  if (data_centre) {
    threads_per_multiprocessor = 2048;
    max_blocks_per_multiprocessor = 32;
  }
  if (capability == 80 || capability == 87) shared_bytes_per_multiprocessor = 164 << 10;
  if (capability >= 90 && capability < 120) shared_bytes_per_multiprocessor = 228 << 10;
}

Model Model::with_capability(int raised) const {
  Model model(raised, multiprocessors);
  if (!rates) return model;
  model.rates = rates;
  model.multiprocessors = static_cast<int>(rates->multiprocessors);
  model.threads_per_multiprocessor = static_cast<int>(rates->threads_per_sm);
  model.max_blocks_per_multiprocessor = static_cast<int>(rates->blocks_per_sm);
  model.shared_bytes_per_multiprocessor = static_cast<int>(rates->shared_bytes_per_sm);
  model.l2_bytes = static_cast<int>(rates->l2_bytes);
  return model;
}

u32 Model::max_block_threads(const Kernel& kernel) const {
  const u32 limit = std::min(kMaxBlockThreads, warps_that_registers_allow(kernel) * kWarpSize);
  return kernel.max_threads == 0 ? limit
                                 : static_cast<u32>(std::min<u64>(limit, kernel.max_threads));
}

u32 Model::blocks_per_multiprocessor(const Kernel& kernel, u64 threads,
                                     u64 dynamic_shared_bytes) const {
  if (threads == 0 || threads > kMaxBlockThreads ||
      dynamic_shared_bytes > kernel.max_dynamic_shared_bytes) {
    return 0;
  }
  const u64 warps = round_up(threads, kWarpSize) / kWarpSize;
  const u64 shared =
      round_up(kernel.static_shared_bytes + dynamic_shared_bytes + reserved_shared_bytes, 128);
  return static_cast<u32>(std::min({static_cast<u64>(max_blocks_per_multiprocessor),
                                    threads_per_multiprocessor / kWarpSize / warps,
                                    warps_that_registers_allow(kernel) / warps,
                                    shared_bytes_per_multiprocessor / std::max<u64>(shared, 1)}));
}

u32 Model::max_cluster_blocks(const Kernel& kernel) const {
  if (capability < 90) return 1;
  const u32 limit = kernel.allows_large_clusters && capability < 110 ? 16 : 8;
  return kernel.max_cluster_blocks == 0
             ? limit
             : static_cast<u32>(std::min<u64>(limit, kernel.max_cluster_blocks));
}

std::optional<int> Model::attribute(int which) const {
  switch (which) {
    case cudaDevAttrComputeCapabilityMajor:
      return capability / 10;
    case cudaDevAttrComputeCapabilityMinor:
      return capability % 10;
    case cudaDevAttrMultiProcessorCount:
      return multiprocessors;
    case cudaDevAttrWarpSize:
      return kWarpSize;
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
      return kMaxBlockThreads;
    case cudaDevAttrMaxBlockDimZ:
      return kMaxBlockZ;
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxPitch:
      return kMaxGridX;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return kMaxGridYZ;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return max_blocks_per_multiprocessor;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return kRegisters;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return 48 << 10;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return shared_bytes_per_multiprocessor - reserved_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return shared_bytes_per_multiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return reserved_shared_bytes;
    case cudaDevAttrTotalConstantMemory:
      return 64 << 10;
    case cudaDevAttrL2CacheSize:
      return l2_bytes;
    case cudaDevAttrMaxPersistingL2CacheSize:
      return capability >= 80 ? 640 << 10 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize:
      return capability >= 80 ? 128 << 20 : 0;
    case cudaDevAttrTextureAlignment:
    case cudaDevAttrSurfaceAlignment:
      return 512;
    case cudaDevAttrTexturePitchAlignment:
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return 32;
    case cudaDevAttrClockRate:  // Nominal values, so that programs do not divide by zero.
    case cudaDevAttrMemoryClockRate:
      return 1'000'000;
    case cudaDevAttrGlobalMemoryBusWidth:
      return 128;
    case cudaDevAttrMaxTexture1DWidth:
    case cudaDevAttrMaxTexture2DWidth:
    case cudaDevAttrMaxTexture2DLinearWidth:
    case cudaDevAttrMaxSurface2DWidth:
      return 131072;
    case cudaDevAttrMaxTexture2DHeight:
    case cudaDevAttrMaxSurface2DHeight:
      return 65536;
    case cudaDevAttrMaxTexture2DLinearHeight:
      return 65000;
    case cudaDevAttrMaxTexture2DLinearPitch:
      return 2097120;
    case cudaDevAttrMaxTexture1DLinearWidth:
      return 1 << 28;
    case cudaDevAttrMaxTexture3DWidth:
    case cudaDevAttrMaxTexture3DHeight:
    case cudaDevAttrMaxTexture3DDepth:
    case cudaDevAttrMaxSurface3DWidth:
    case cudaDevAttrMaxSurface3DHeight:
    case cudaDevAttrMaxSurface3DDepth:
      return 16384;
    case cudaDevAttrMaxTexture3DWidthAlt:
    case cudaDevAttrMaxTexture3DHeightAlt:
      return 8192;
    case cudaDevAttrMaxTexture3DDepthAlt:
    case cudaDevAttrMaxTexture1DLayeredWidth:
    case cudaDevAttrMaxTexture2DLayeredWidth:
    case cudaDevAttrMaxTexture2DLayeredHeight:
    case cudaDevAttrMaxTexture1DMipmappedWidth:
    case cudaDevAttrMaxTexture2DMipmappedWidth:
    case cudaDevAttrMaxTexture2DMipmappedHeight:
    case cudaDevAttrMaxTexture2DGatherWidth:
    case cudaDevAttrMaxTexture2DGatherHeight:
    case cudaDevAttrMaxTextureCubemapWidth:
    case cudaDevAttrMaxTextureCubemapLayeredWidth:
    case cudaDevAttrMaxSurface1DWidth:
    case cudaDevAttrMaxSurface1DLayeredWidth:
    case cudaDevAttrMaxSurface2DLayeredWidth:
    case cudaDevAttrMaxSurface2DLayeredHeight:
    case cudaDevAttrMaxSurfaceCubemapWidth:
    case cudaDevAttrMaxSurfaceCubemapLayeredWidth:
      return 32768;
    case cudaDevAttrMaxTexture1DLayeredLayers:
    case cudaDevAttrMaxTexture2DLayeredLayers:
    case cudaDevAttrMaxSurface1DLayeredLayers:
    case cudaDevAttrMaxSurface2DLayeredLayers:
      return 2048;
    case cudaDevAttrMaxTextureCubemapLayeredLayers:
    case cudaDevAttrMaxSurfaceCubemapLayeredLayers:
      return 2046;
    case cudaDevAttrClusterLaunch:
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return capability >= 90;
    case cudaDevAttrAsyncEngineCount:
      return 2;
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported:
#if CUDART_VERSION >= 13000
    case cudaDevAttrHostMemoryPoolsSupported:
#endif
      return 1;
    default:
      // All that remains is a feature which this GPU lacks, or the size of one.
      return which > 0 && which < cudaDevAttrMax ? std::optional(0) : std::nullopt;
  }
}

}  // namespace sim
