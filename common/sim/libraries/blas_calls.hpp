// Checks the arguments of GEMM, GEMV, AXPY and dot as cuBLAS does, and queues their products.
#pragma once

#include "sim/libraries/blas_handle.hpp"
#include "sim/libraries/blas_product.hpp"

namespace sim::blas {

struct Call {
  const char* function;
  cublasHandle_t handle;
};

/// A matrix or a vector as it is passed.
struct Argument {
  const void* start;
  cudaDataType type;
  Index step;  ///< The leading dimension, or the increment.
  std::optional<Index> batch_step = 0;
};

struct Scaling {
  const void *alpha, *beta;
  cudaDataType type;
};

struct GemmShape {
  cublasOperation_t of_a, of_b;
  Index m, n, k;
  Index batches = 1;
};

cublasStatus_t gemm(Call call, GemmShape shape, Scaling scaling, Argument a, Argument b,
                    Argument c);
/// The type of alpha and beta follows from `compute`.
cublasStatus_t gemm(Call call, GemmShape shape, const void* alpha, const void* beta, Argument a,
                    Argument b, Argument c, cublasComputeType_t compute);
cublasStatus_t gemv(Call call, cublasOperation_t operation, Index m, Index n, Scaling scaling,
                    Argument a, Argument x, Argument y, Index batches = 1);
cublasStatus_t axpy(Call call, Index n, const void* alpha, cudaDataType alpha_type, Argument x,
                    Argument y);
cublasStatus_t dot(Call call, Index n, Argument x, Argument y, void* result,
                   cudaDataType result_type, bool conjugates);

}  // namespace sim::blas
