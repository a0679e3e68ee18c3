#pragma once

#include <cublas_v2.h>

#include "sim/libraries/stand_in.hpp"

/// What a cublasHandle_t points to.
struct cublasContext {  // NOLINT(readability-identifier-naming): cuBLAS's header names it
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

namespace sim::blas {

using Handles = LiveObjects<cublasContext>;

}  // namespace sim::blas
