#pragma once

// For the files that define functions of CUDA's libraries themselves, and pass each call on.

#include <dlfcn.h>

// In two steps, because CUDA's headers make some names macros for versioned ones.
#define SPELLING(function) #function

// The runtime's own definition of a function that the harness defines too.
#define REAL(function)                                                                 \
  ([] {                                                                                \
    static auto* const real =                                                          \
        reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, SPELLING(function))); \
    return real;                                                                       \
  }())

// Likewise the driver's, which the harness is not linked to.
#define REAL_DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(kernelcraft::driver_function(SPELLING(function)))

namespace kernelcraft {

inline void* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return dlsym(driver, name);
}

}  // namespace kernelcraft
