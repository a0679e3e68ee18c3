// The driver API: errors, the device and contexts.
#include <atomic>
#include <cstdio>

#include "sim/runtime/driver.hpp"

using namespace sim;

namespace {

struct DriverError {
  int code;
  const char* name;
};

constexpr DriverError kDriverErrors[] = {
#include "driver_errors.inc"
};

const char* error_name_of(int code) {
  for (const DriverError& error : kDriverErrors) {
    if (error.code == code) return error.name;
  }
  return nullptr;
}

std::atomic<int> primary_retains = 0;

template <class Body>
CUresult on_device(CUdevice device, Body body) {
  return driver_without_context([&] {
    require(device == 0, cudaErrorInvalidDevice);
    return body();
  });
}

}  // namespace

CUresult sim::driver_error(cudaError_t error) {
  return error_name_of(error) ? static_cast<CUresult>(error) : CUDA_ERROR_INVALID_VALUE;
}

// Programs that find functions by name use the older versions too.
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxSetFlags

extern "C" {

CUresult cuGetErrorName(CUresult error, const char** name) {
  return name && (*name = error_name_of(error)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  const CUresult status = cuGetErrorName(error, description);
  if (status == CUDA_SUCCESS) *description = cudaGetErrorString(static_cast<cudaError_t>(error));
  return status;
}

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  initialize_driver();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  if (!version) return CUDA_ERROR_INVALID_VALUE;
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return driver_without_context([&] { give(count, 1); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&] { give(device, 0); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return on_device(device, [&] {
    require(name && length > 0);
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, device);
    std::snprintf(name, length, "%s", properties.name);
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return on_device(device, [&] { return cudaMemGetInfo(nullptr, bytes); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return on_device(device, [&] {
    return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const CUresult status =
      cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return status != CUDA_SUCCESS
             ? status
             : cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return on_device(device, [&] {
    give(context, primary_context());
    ++primary_retains;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return on_device(device, [&] {
    require(primary_retains > 0, cudaErrorDeviceUninitialized);
    --primary_retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return cuDevicePrimaryCtxRelease_v2(device); }

// The runtime's context is there from the start.
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return on_device(device, [&] {
    give(is_active, 1);
    return cudaGetDeviceFlags(flags);
  });
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return on_device(device, [&] { return cudaSetDeviceFlags(flags); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return cuDevicePrimaryCtxSetFlags_v2(device, flags);
}

#if CUDA_VERSION >= 12090
// There is no driver's log, so the callback is never called. PyTorch registers one as it starts.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void*, CUlogsCallbackHandle* handle) {
  if (handle != nullptr) *handle = nullptr;
  return callback != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle) { return CUDA_SUCCESS; }
#endif

CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice device) {
  return on_device(device, [&] {
    require(context != nullptr);
    push_context(*context = create_context());
  });
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams*, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext context) {
  return driver_without_context([&] {
    require(context != nullptr);
    destroy_context(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_without_context([&] {
    require(context != nullptr);
    push_context(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return driver_without_context([&] {
    CUcontext popped = pop_context();
    require(popped != nullptr, cudaErrorDeviceUninitialized);
    if (context) *context = popped;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_without_context([&] {
    require(!context || context_exists(context), cudaErrorDeviceUninitialized);
    pop_context();
    if (context) push_context(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_without_context([&] { give(context, current_context()); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver([&] { give(device, 0); });
}

CUresult cuCtxGetApiVersion(CUcontext, unsigned* version) {
  return driver_without_context([&] { give(version, 3020U); });
}

CUresult cuCtxSynchronize() { return driver(cudaDeviceSynchronize); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return context ? cuDeviceGet(device, 0) : cuCtxGetDevice(device);
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return context ? driver_without_context(cudaDeviceSynchronize) : cuCtxSynchronize();
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return driver([&] { return cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value); });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return driver([&] { return cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)); });
}

}  // extern "C"
