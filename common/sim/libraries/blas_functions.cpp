// cuBLAS's names for GEMM, GEMV, AXPY and dot: one for each type, form and width of the indices.
#include "sim/libraries/blas_calls.hpp"

using namespace sim::blas;

namespace {

using Status = cublasStatus_t;
using Operation = cublasOperation_t;

/// For a batch that is given as an array of pointers.
template <class T>
Argument pointers(T* const* array, cudaDataType type, Index step) {
  return {static_cast<const void*>(array), type, step, std::nullopt};
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define DEFINE_GEMM(L, T, TYPE, PLAIN, W, Int)                                                     \
  Status cublas##L##PLAIN##W(cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n,  \
                             Int k, const T* alpha, const T* a, Int lda, const T* b, Int ldb,      \
                             const T* beta, T* c, Int ldc) {                                       \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k}, {alpha, beta, TYPE}, {a, TYPE, lda},    \
                {b, TYPE, ldb}, {c, TYPE, ldc});                                                   \
  }                                                                                                \
  Status cublas##L##gemmStridedBatched##W(                                                         \
      cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n, Int k, const T* alpha,  \
      const T* a, Int lda, long long a_step, const T* b, Int ldb, long long b_step, const T* beta, \
      T* c, Int ldc, long long c_step, Int batches) {                                              \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k, batches}, {alpha, beta, TYPE},           \
                {a, TYPE, lda, a_step}, {b, TYPE, ldb, b_step}, {c, TYPE, ldc, c_step});           \
  }                                                                                                \
  Status cublas##L##gemmBatched##W(cublasHandle_t handle, Operation of_a, Operation of_b, Int m,   \
                                   Int n, Int k, const T* alpha, const T* const* a, Int lda,       \
                                   const T* const* b, Int ldb, const T* beta, T* const* c,         \
                                   Int ldc, Int batches) {                                         \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k, batches}, {alpha, beta, TYPE},           \
                pointers(a, TYPE, lda), pointers(b, TYPE, ldb), pointers(c, TYPE, ldc));           \
  }

#define DEFINE_GEMV_AND_AXPY(L, T, TYPE, W, Int)                                                   \
  Status cublas##L##gemv_v2##W(cublasHandle_t handle, Operation of_a, Int m, Int n,                \
                               const T* alpha, const T* a, Int lda, const T* x, Int incx,          \
                               const T* beta, T* y, Int incy) {                                    \
    return gemv({__func__, handle}, of_a, m, n, {alpha, beta, TYPE}, {a, TYPE, lda},               \
                {x, TYPE, incx}, {y, TYPE, incy});                                                 \
  }                                                                                                \
  Status cublas##L##gemvStridedBatched##W(cublasHandle_t handle, Operation of_a, Int m, Int n,     \
                                          const T* alpha, const T* a, Int lda, long long a_step,   \
                                          const T* x, Int incx, long long x_step, const T* beta,   \
                                          T* y, Int incy, long long y_step, Int batches) {         \
    return gemv({__func__, handle}, of_a, m, n, {alpha, beta, TYPE}, {a, TYPE, lda, a_step},       \
                {x, TYPE, incx, x_step}, {y, TYPE, incy, y_step}, batches);                        \
  }                                                                                                \
  Status cublas##L##gemvBatched##W(cublasHandle_t handle, Operation of_a, Int m, Int n,            \
                                   const T* alpha, const T* const* a, Int lda, const T* const* x,  \
                                   Int incx, const T* beta, T* const* y, Int incy, Int batches) {  \
    return gemv({__func__, handle}, of_a, m, n, {alpha, beta, TYPE}, pointers(a, TYPE, lda),       \
                pointers(x, TYPE, incx), pointers(y, TYPE, incy), batches);                        \
  }                                                                                                \
  Status cublas##L##axpy_v2##W(cublasHandle_t handle, Int n, const T* alpha, const T* x, Int incx, \
                               T* y, Int incy) {                                                   \
    return axpy({__func__, handle}, n, alpha, TYPE, {x, TYPE, incx}, {y, TYPE, incy});             \
  }

#define DEFINE_DOT(NAME, T, TYPE, CONJUGATES, W, Int)                                              \
  Status cublas##NAME##_v2##W(cublasHandle_t handle, Int n, const T* x, Int incx, const T* y,      \
                              Int incy, T* result) {                                               \
    return dot({__func__, handle}, n, {x, TYPE, incx}, {y, TYPE, incy}, result, TYPE, CONJUGATES); \
  }

#define DEFINE_DOT_EX(NAME, CONJUGATES, W, Int)                                                  \
  Status cublas##NAME##W(cublasHandle_t handle, Int n, const void* x, cudaDataType x_type,       \
                         Int incx, const void* y, cudaDataType y_type, Int incy, void* result,   \
                         cudaDataType result_type, cudaDataType) {                               \
    return dot({__func__, handle}, n, {x, x_type, incx}, {y, y_type, incy}, result, result_type, \
               CONJUGATES);                                                                      \
  }

#define DEFINE_MIXED_TYPES(W, Int)                                                                 \
  Status cublasGemmEx##W(cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n,      \
                         Int k, const void* alpha, const void* a, cudaDataType a_type, Int lda,    \
                         const void* b, cudaDataType b_type, Int ldb, const void* beta, void* c,   \
                         cudaDataType c_type, Int ldc, cublasComputeType_t compute,                \
                         cublasGemmAlgo_t) {                                                       \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k}, alpha, beta, {a, a_type, lda},          \
                {b, b_type, ldb}, {c, c_type, ldc}, compute);                                      \
  }                                                                                                \
  Status cublasSgemmEx##W(cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n,     \
                          Int k, const float* alpha, const void* a, cudaDataType a_type, Int lda,  \
                          const void* b, cudaDataType b_type, Int ldb, const float* beta, void* c, \
                          cudaDataType c_type, Int ldc) {                                          \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k}, alpha, beta, {a, a_type, lda},          \
                {b, b_type, ldb}, {c, c_type, ldc}, CUBLAS_COMPUTE_32F);                           \
  }                                                                                                \
  Status cublasGemmStridedBatchedEx##W(                                                            \
      cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n, Int k,                  \
      const void* alpha, const void* a, cudaDataType a_type, Int lda, long long a_step,            \
      const void* b, cudaDataType b_type, Int ldb, long long b_step, const void* beta, void* c,    \
      cudaDataType c_type, Int ldc, long long c_step, Int batches, cublasComputeType_t compute,    \
      cublasGemmAlgo_t) {                                                                          \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k, batches}, alpha, beta,                   \
                {a, a_type, lda, a_step}, {b, b_type, ldb, b_step}, {c, c_type, ldc, c_step},      \
                compute);                                                                          \
  }                                                                                                \
  Status cublasGemmBatchedEx##W(                                                                   \
      cublasHandle_t handle, Operation of_a, Operation of_b, Int m, Int n, Int k,                  \
      const void* alpha, const void* const* a, cudaDataType a_type, Int lda, const void* const* b, \
      cudaDataType b_type, Int ldb, const void* beta, void* const* c, cudaDataType c_type,         \
      Int ldc, Int batches, cublasComputeType_t compute, cublasGemmAlgo_t) {                       \
    return gemm({__func__, handle}, {of_a, of_b, m, n, k, batches}, alpha, beta,                   \
                pointers(a, a_type, lda), pointers(b, b_type, ldb), pointers(c, c_type, ldc),      \
                compute);                                                                          \
  }                                                                                                \
  Status cublasAxpyEx##W(cublasHandle_t handle, Int n, const void* alpha, cudaDataType alpha_type, \
                         const void* x, cudaDataType x_type, Int incx, void* y,                    \
                         cudaDataType y_type, Int incy, cudaDataType) {                            \
    return axpy({__func__, handle}, n, alpha, alpha_type, {x, x_type, incx}, {y, y_type, incy});   \
  }

#define DEFINE_TYPE(L, T, TYPE, W, Int)    \
  DEFINE_GEMM(L, T, TYPE, gemm_v2, W, Int) \
  DEFINE_GEMV_AND_AXPY(L, T, TYPE, W, Int)

#define DEFINE_ALL(W, Int)                                      \
  DEFINE_TYPE(S, float, CUDA_R_32F, W, Int)                     \
  DEFINE_TYPE(D, double, CUDA_R_64F, W, Int)                    \
  DEFINE_TYPE(C, cuComplex, CUDA_C_32F, W, Int)                 \
  DEFINE_TYPE(Z, cuDoubleComplex, CUDA_C_64F, W, Int)           \
  DEFINE_GEMM(H, __half, CUDA_R_16F, gemm, W, Int)              \
  DEFINE_DOT(Sdot, float, CUDA_R_32F, false, W, Int)            \
  DEFINE_DOT(Ddot, double, CUDA_R_64F, false, W, Int)           \
  DEFINE_DOT(Cdotu, cuComplex, CUDA_C_32F, false, W, Int)       \
  DEFINE_DOT(Cdotc, cuComplex, CUDA_C_32F, true, W, Int)        \
  DEFINE_DOT(Zdotu, cuDoubleComplex, CUDA_C_64F, false, W, Int) \
  DEFINE_DOT(Zdotc, cuDoubleComplex, CUDA_C_64F, true, W, Int)  \
  DEFINE_DOT_EX(DotEx, false, W, Int)                           \
  DEFINE_DOT_EX(DotcEx, true, W, Int)                           \
  DEFINE_MIXED_TYPES(W, Int)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
DEFINE_ALL(, int)
DEFINE_ALL(_64, int64_t)
}
