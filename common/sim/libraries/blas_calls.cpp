#include "sim/libraries/blas_calls.hpp"

#include <algorithm>
#include <cstdio>
#include <string_view>

namespace sim::blas {
namespace {

constexpr const char* kBlasNote =
    "cuBLAS is closed code, so the simulator computed its calls on the host with a stand-in. The "
    "last bits of the results can differ from a GPU's, and the counts leave this work out.";

struct Refusal {
  cublasStatus_t status;
  std::string reason;
};

void require(bool condition, const std::string& reason,
             cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE) {
  if (!condition) throw Refusal{status, reason};
}

/// As the program spells it.
std::string name_of(Call call) {
  std::string name = call.function;
  if (const std::size_t version = name.find("_v2"); version != std::string::npos)
    name.erase(version, 3);
  return name;
}

void require_types(Call call, bool are_known) {
  if (are_known) return;
  kernelcraft_sim_refuse_library_call((name_of(call) + " with this mixture of types").c_str());
  throw Refusal{CUBLAS_STATUS_NOT_SUPPORTED, ""};
}

bool is_one_of(cudaDataType type, std::initializer_list<cudaDataType> types) {
  return std::ranges::find(types, type) != types.end();
}

bool is_short_float(cudaDataType type) { return is_one_of(type, {CUDA_R_16F, CUDA_R_16BF}); }

bool is_float(cudaDataType type) {
  return is_short_float(type) || is_one_of(type, {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F});
}

Factor factor_of(Call call, const char* name, const void* pointer, cudaDataType type) {
  require(pointer != nullptr, std::string(name) + " is null");
  if (call.handle->pointer_mode == CUBLAS_POINTER_MODE_HOST) return {read_number(type, pointer)};
  return {{}, Matrix::column(name, type, pointer, 1, 1)};
}

/// `rows` and `columns` are those after the operation.
Matrix matrix_of(const char* name, const char* step_name, Argument given, Index rows, Index columns,
                 cublasOperation_t operation = CUBLAS_OP_N) {
  require(static_cast<unsigned>(operation) <= CUBLAS_OP_C, "an operation is not N, T or C");
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  require(given.step >= std::max<Index>(rows, 1),
          std::string(step_name) + " is " + std::to_string(given.step) + ", but each column of " +
              name + " has " + std::to_string(rows) +
              " elements. cuBLAS stores matrices by columns");
  Matrix matrix = Matrix::of(name, given.type, given.start, rows, columns, given.step);
  matrix.batch_step = given.batch_step;
  return operation == CUBLAS_OP_N ? matrix : matrix.transposed(operation == CUBLAS_OP_C);
}

Matrix vector_of(const char* name, Argument given, Index length) {
  Matrix vector = Matrix::column(name, given.type, given.start, length, given.step);
  vector.batch_step = given.batch_step;
  return vector;
}

/// `describe` gives the product, or nothing if there is nothing to do.
cublasStatus_t submit(Call call, const std::function<std::optional<Product>()>& describe) try {
  require(Handles::has(call.handle), "the handle does not come from cublasCreate, or is destroyed",
          CUBLAS_STATUS_NOT_INITIALIZED);
  const std::optional<Product> product = describe();
  if (!product || product->c.rows == 0 || product->c.columns == 0 || product->batches == 0)
    return CUBLAS_STATUS_SUCCESS;
  std::vector<const void*> pointers{product->a.start, product->c.start};
  for (const auto& other : {product->b, product->alpha.on_device, product->beta.on_device}) {
    if (other) pointers.push_back(other->start);
  }
  double multiply_adds = 1;
  for (const Index count :
       {product->c.rows, product->c.columns, product->a.columns, product->batches})
    multiply_adds *= static_cast<double>(count);
  const std::string name = name_of(call);
  const cudaError_t error =
      queue({name.c_str(), kBlasNote, call.handle->stream, product->c.is_on_host, multiply_adds},
            pointers, [product] { compute(*product); });
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
} catch (const Refusal& refusal) {
  // cuBLAS also prints a line for an argument that it refuses.
  if (!refusal.reason.empty()) {
    std::fprintf(stderr, "%s gives %s: %s.\n", name_of(call).c_str(),
                 cublasGetStatusName(refusal.status), refusal.reason.c_str());
  }
  return refusal.status;
}

Product product_of(Call call, GemmShape shape, Scaling scaling, Argument a, Argument b,
                   Argument c) {
  require(std::min({shape.m, shape.n, shape.k, shape.batches}) >= 0, "a size is negative");
  return {factor_of(call, "alpha", scaling.alpha, scaling.type),
          matrix_of("A", "lda", a, shape.m, shape.k, shape.of_a),
          matrix_of("B", "ldb", b, shape.k, shape.n, shape.of_b),
          factor_of(call, "beta", scaling.beta, scaling.type),
          matrix_of("C", "ldc", c, shape.m, shape.n),
          shape.batches};
}

/// Empty for types that cublasGemmEx does not multiply in this way.
std::optional<cudaDataType> scaling_type(cublasComputeType_t compute, cudaDataType in,
                                         cudaDataType out) {
  const auto only_if = [](bool fits, cudaDataType type) {
    return fits ? std::optional(type) : std::nullopt;
  };
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return only_if(in == CUDA_R_16F && out == in, in);
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return only_if(in == CUDA_R_8I && out == CUDA_R_32I, out);
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      return only_if(is_one_of(in, {CUDA_R_64F, CUDA_C_64F}) && out == in, in);
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
      if (in == CUDA_R_8I) return only_if(out == CUDA_R_32F, out);
      [[fallthrough]];
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      if (is_short_float(in)) return only_if(out == in || out == CUDA_R_32F, CUDA_R_32F);
      return only_if(is_one_of(in, {CUDA_R_32F, CUDA_C_32F}) && out == in, in);
    default:
      return std::nullopt;
  }
}

}  // namespace

cublasStatus_t gemm(Call call, GemmShape shape, Scaling scaling, Argument a, Argument b,
                    Argument c) {
  return submit(call, [&] { return product_of(call, shape, scaling, a, b, c); });
}

cublasStatus_t gemm(Call call, GemmShape shape, const void* alpha, const void* beta, Argument a,
                    Argument b, Argument c, cublasComputeType_t compute) {
  return submit(call, [&] {
    const std::optional<cudaDataType> type = scaling_type(compute, a.type, c.type);
    require_types(call, type && a.type == b.type);
    require(c.type != CUDA_R_32I || (a.step % 4 == 0 && b.step % 4 == 0),
            "with 8-bit integers, lda and ldb must be multiples of 4", CUBLAS_STATUS_NOT_SUPPORTED);
    return product_of(call, shape, {alpha, beta, type.value_or(c.type)}, a, b, c);
  });
}

cublasStatus_t gemv(Call call, cublasOperation_t operation, Index m, Index n, Scaling scaling,
                    Argument a, Argument x, Argument y, Index batches) {
  return submit(call, [&]() -> std::optional<Product> {
    require(std::min({m, n, batches}) >= 0, "a size is negative");
    require(x.step != 0 && y.step != 0, "an increment is 0");
    if (operation != CUBLAS_OP_N) std::swap(m, n);
    const Matrix matrix = matrix_of("A", "lda", a, m, n, operation);
    if (n == 0) return std::nullopt;
    return Product{factor_of(call, "alpha", scaling.alpha, scaling.type),
                   matrix,
                   vector_of("x", x, n),
                   factor_of(call, "beta", scaling.beta, scaling.type),
                   vector_of("y", y, m),
                   batches};
  });
}

cublasStatus_t axpy(Call call, Index n, const void* alpha, cudaDataType alpha_type, Argument x,
                    Argument y) {
  return submit(call, [&]() -> std::optional<Product> {
    require_types(call, is_float(x.type) && x.type == y.type &&
                            alpha_type == (is_short_float(x.type) ? CUDA_R_32F : x.type));
    if (n <= 0) return std::nullopt;
    return Product{factor_of(call, "alpha", alpha, alpha_type),
                   vector_of("x", x, n),
                   std::nullopt,
                   {1},
                   vector_of("y", y, n)};
  });
}

cublasStatus_t dot(Call call, Index n, Argument x, Argument y, void* result,
                   cudaDataType result_type, bool conjugates) {
  return submit(call, [&] {
    require_types(call, is_float(x.type) && x.type == y.type && result_type == x.type);
    require(result != nullptr, "the pointer for the result is null");
    n = std::max<Index>(n, 0);
    Matrix sum = Matrix::column("the result", result_type, result, 1, 1);
    sum.is_on_host = call.handle->pointer_mode == CUBLAS_POINTER_MODE_HOST;
    return Product{
        {1}, vector_of("x", x, n).transposed(conjugates), vector_of("y", y, n), {0}, sum};
  });
}

}  // namespace sim::blas
