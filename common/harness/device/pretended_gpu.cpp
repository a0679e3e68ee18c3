// Defines the queries about the device, where an answer finds them first.

#include "harness/pretended_gpu.hpp"

#include <cuda.h>

#include <algorithm>
#include <climits>
#include <utility>

#include <fmt/format.h>

#include "harness/cuda_errors.hpp"
#include "harness/device/interposing.hpp"

namespace kernelcraft {
namespace {

struct Pretence {
  DeviceAttributes attributes;
  int device = 0;
  int current_device = device;
  int granted_shared_bytes = 0;
};

Pretence pretence;
std::string refusal;  // outlives the pretence, because a call is judged after it

template <class T>
T pretended(cudaDeviceAttr which, T real) {
  const auto found = pretence.attributes.find(which);
  return found == pretence.attributes.end() ? real : static_cast<T>(found->second);
}

int shared_limit() { return pretended(cudaDevAttrMaxSharedMemoryPerBlockOptin, INT_MAX); }

// The pretended GPU and those before it are all device 0 in truth.
int real_device(int device) { return device > 0 && device <= pretence.device ? 0 : device; }

}  // namespace

PretendedGpu::PretendedGpu(DeviceAttributes attributes, int device) {
  pretence = {std::move(attributes), device};
}

PretendedGpu::~PretendedGpu() { pretence = {}; }

int PretendedGpu::granted_shared_bytes() const { return pretence.granted_shared_bytes; }

const std::string& pretended_refusal() { return refusal; }

void forget_pretended_refusal() { refusal.clear(); }

int device_attribute(cudaDeviceAttr which) {
  int value = 0;
  require_cuda(cudaDeviceGetAttribute(&value, which, pretence.current_device),
               "ask about the device");
  return value;
}

}  // namespace kernelcraft

using kernelcraft::pretence;
using kernelcraft::pretended;
using kernelcraft::real_device;
using kernelcraft::shared_limit;

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = REAL(cudaGetDeviceCount)(count);
  if (status == cudaSuccess) *count = std::max(*count, pretence.device + 1);
  return status;
}

cudaError_t cudaGetDevice(int* device) {
  const cudaError_t status = REAL(cudaGetDevice)(device);
  if (status == cudaSuccess && pretence.device > 0) *device = pretence.current_device;
  return status;
}

cudaError_t cudaSetDevice(int device) {
  const cudaError_t status = REAL(cudaSetDevice)(real_device(device));
  if (status == cudaSuccess && pretence.device > 0) pretence.current_device = device;
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  static auto* const real = REAL(cudaDeviceGetAttribute);
  const cudaError_t status = real(value, attr, real_device(device));
  if (status == cudaSuccess && device == pretence.device) *value = pretended(attr, *value);
  return status;
}

// The driver numbers its attributes as the runtime does.
CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  const CUresult status = REAL_DRIVER(cuDeviceGetAttribute)(pi, attrib, dev);
  if (status == CUDA_SUCCESS) *pi = pretended(static_cast<cudaDeviceAttr>(attrib), *pi);
  return status;
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice dev) {
  const CUresult status =
      cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, dev);
  if (status != CUDA_SUCCESS) return status;
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, dev);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  static auto* const real = REAL(cudaGetDeviceProperties);
  const cudaError_t status = real(prop, real_device(device));
  if (status != cudaSuccess || device != pretence.device) return status;
  const auto replace = [](auto& field, cudaDeviceAttr which) { field = pretended(which, field); };
  replace(prop->major, cudaDevAttrComputeCapabilityMajor);
  replace(prop->minor, cudaDevAttrComputeCapabilityMinor);
  replace(prop->multiProcessorCount, cudaDevAttrMultiProcessorCount);
  replace(prop->maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  replace(prop->sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  replace(prop->sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  replace(prop->reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  return status;
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSmemSize, const void* func,
                                                      int numBlocks, int blockSize) {
  static auto* const real = REAL(cudaOccupancyAvailableDynamicSMemPerBlock);
  const cudaError_t status = real(dynamicSmemSize, func, numBlocks, blockSize);
  if (status == cudaSuccess) *dynamicSmemSize = std::min<size_t>(*dynamicSmemSize, shared_limit());
  return status;
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  static auto* const real = REAL(cudaFuncSetAttribute);
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return real(func, attr, value);
  if (value > shared_limit()) {
    kernelcraft::refusal = fmt::format(
        "cudaFuncSetAttribute was asked for {} bytes of shared memory, and the GPU that this test "
        "presents gives a block at most {}.",
        value, shared_limit());
    // The runtime itself must refuse, both this and the launch, so that the errors are its own.
    real(func, attr, 0);
    return real(func, attr, INT_MAX);
  }
  const cudaError_t status = real(func, attr, value);
  if (status == cudaSuccess) {
    kernelcraft::forget_pretended_refusal();
    pretence.granted_shared_bytes = std::max(pretence.granted_shared_bytes, value);
  }
  return status;
}
