// The driver API is a thin layer over the runtime API, whose handles it shares.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <type_traits>

#include "ptx/basics.hpp"
#include "sim/runtime/api_error.hpp"
#include "sim/runtime/context.hpp"

namespace sim {

/// The two kinds of error have the same numbers, but the driver lacks some.
CUresult driver_error(cudaError_t error);

/// Runs the body of a driver function, which may return the runtime's error or throw ApiError.
template <class Body>
CUresult driver_without_context(Body body) {
  const cudaError_t earlier = last_error();
  const bool had_context = current_context() != nullptr;
  cudaError_t error = cudaSuccess;
  try {
    require(driver_is_initialized(), cudaErrorInitializationError, "Call cuInit(0) first.");
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      error = body();
      // The runtime function will have made the primary context current.
      if (!had_context) pop_context();
    }
  } catch (const ApiError& failure) {
    error = fail(failure);
  }
  last_error() = earlier;
  return driver_error(error);
}

template <class Body>
CUresult driver(Body body) {
  return driver_without_context([&] {
    require(current_context() != nullptr, cudaErrorDeviceUninitialized,
            "This thread has no current context.");
    require(context_exists(current_context()), cudaErrorContextIsDestroyed);
    return body();
  });
}

inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// What the driver needs, and no function of the runtime offers in every version.
/// With no stream, it waits as cudaMemset does.
cudaError_t fill_rows(u64 address, u64 pitch, u32 value, u32 element_bytes, u64 elements, u64 rows,
                      std::optional<cudaStream_t> stream);
cudaError_t find_allocation(u64 address, CUdeviceptr* base, std::size_t* bytes);
cudaError_t load_library(void** library, const void* image);
cudaError_t load_library_file(void** library, const char* path);
cudaError_t unload_library(const void* library);
cudaError_t find_kernel(void** kernel, const void* library, const char* name);
cudaError_t find_variable(void** address, std::size_t* bytes, const void* library,
                          const char* name);
/// For arguments that are packed in one buffer.
cudaError_t launch_packed(const cudaLaunchConfig_t& config, const void* kernel, void* buffer,
                          std::size_t bytes);

}  // namespace sim
