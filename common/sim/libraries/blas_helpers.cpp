// cuBLAS's handles, its copies of vectors and matrices, and the names of its statuses.
#include <cuda_runtime_api.h>

#include <array>
#include <optional>
#include <utility>

#include "sim/libraries/blas_handle.hpp"
#include "sim/libraries/blas_product.hpp"

using namespace sim::blas;

namespace {

template <class Value>
cublasStatus_t set(cublasHandle_t handle, Value cublasContext::* setting, Value value) {
  if (!Handles::has(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  handle->*setting = value;
  return CUBLAS_STATUS_SUCCESS;
}

template <class Value>
cublasStatus_t get(cublasHandle_t handle, Value cublasContext::* setting, Value* value) {
  if (!Handles::has(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!value) return CUBLAS_STATUS_INVALID_VALUE;
  *value = handle->*setting;
  return CUBLAS_STATUS_SUCCESS;
}

/// A vector is a matrix of one row. With no stream, the call waits as cudaMemcpy does.
cublasStatus_t copy_matrix(Index rows, Index columns, Index size, const void* from, Index from_step,
                           void* to, Index to_step, std::optional<cudaStream_t> stream) {
  if (rows < 0 || columns < 0 || size <= 0 || from_step <= 0 || to_step <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  if (from_step == rows && to_step == rows) from_step = to_step = rows *= std::exchange(columns, 1);
  const cudaError_t error =
      stream ? cudaMemcpy2DAsync(to, to_step * size, from, from_step * size, rows * size, columns,
                                 cudaMemcpyDefault, *stream)
             : cudaMemcpy2D(to, to_step * size, from, from_step * size, rows * size, columns,
                            cudaMemcpyDefault);
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

struct StatusText {
  const char *name, *description;
};

StatusText text_of(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return {"CUBLAS_STATUS_SUCCESS", "success"};
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return {"CUBLAS_STATUS_NOT_INITIALIZED", "the handle does not come from cublasCreate"};
    case CUBLAS_STATUS_ALLOC_FAILED:
      return {"CUBLAS_STATUS_ALLOC_FAILED", "memory ran out"};
    case CUBLAS_STATUS_INVALID_VALUE:
      return {"CUBLAS_STATUS_INVALID_VALUE", "an argument has a value that is not allowed"};
    case CUBLAS_STATUS_ARCH_MISMATCH:
      return {"CUBLAS_STATUS_ARCH_MISMATCH", "the device lacks a feature"};
    case CUBLAS_STATUS_MAPPING_ERROR:
      return {"CUBLAS_STATUS_MAPPING_ERROR", "device memory could not be reached"};
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return {"CUBLAS_STATUS_EXECUTION_FAILED", "work on the device failed"};
    case CUBLAS_STATUS_INTERNAL_ERROR:
      return {"CUBLAS_STATUS_INTERNAL_ERROR", "the library failed"};
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return {"CUBLAS_STATUS_NOT_SUPPORTED", "the operation is not supported"};
    default:
      return {"<unknown>", "an unknown status"};
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define DEFINE_COPIES(VERB, SUFFIX, Int)                                                           \
  cublasStatus_t cublas##VERB##Vector##SUFFIX(Int n, Int size, const void* x, Int incx, void* y,   \
                                              Int incy) {                                          \
    return copy_matrix(1, n, size, x, incx, y, incy, std::nullopt);                                \
  }                                                                                                \
  cublasStatus_t cublas##VERB##VectorAsync##SUFFIX(Int n, Int size, const void* x, Int incx,       \
                                                   void* y, Int incy, cudaStream_t stream) {       \
    return copy_matrix(1, n, size, x, incx, y, incy, stream);                                      \
  }                                                                                                \
  cublasStatus_t cublas##VERB##Matrix##SUFFIX(Int rows, Int columns, Int size, const void* a,      \
                                              Int lda, void* b, Int ldb) {                         \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, std::nullopt);                         \
  }                                                                                                \
  cublasStatus_t cublas##VERB##MatrixAsync##SUFFIX(Int rows, Int columns, Int size, const void* a, \
                                                   Int lda, void* b, Int ldb,                      \
                                                   cudaStream_t stream) {                          \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, stream);                               \
  }

#define DEFINE_SETTING(NAME, Type, member)                             \
  cublasStatus_t cublasSet##NAME(cublasHandle_t handle, Type value) {  \
    return set(handle, &cublasContext::member, value);                 \
  }                                                                    \
  cublasStatus_t cublasGet##NAME(cublasHandle_t handle, Type* value) { \
    return get(handle, &cublasContext::member, value);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

DEFINE_COPIES(Set, , int)
DEFINE_COPIES(Get, , int)
DEFINE_COPIES(Set, _64, int64_t)
DEFINE_COPIES(Get, _64, int64_t)
DEFINE_SETTING(Stream_v2, cudaStream_t, stream)
DEFINE_SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode)
DEFINE_SETTING(MathMode, cublasMath_t, math_mode)
DEFINE_SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode)

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  if (!handle) return CUBLAS_STATUS_INVALID_VALUE;
  *handle = Handles::add({});
  return CUBLAS_STATUS_SUCCESS;
}

// cuBLAS frees its workspace here, which waits for the device.
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  if (!Handles::has(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
  Handles::remove(handle);
  cudaDeviceSynchronize();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void*, size_t) {
  return Handles::has(handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int* version) {
  if (!version) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  if (!value || type > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
  *value = std::array{CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH}[type];
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t status) { return text_of(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return text_of(status).description; }

}  // extern "C"
