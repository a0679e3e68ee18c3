// The stand-ins for cuBLAS and cuRAND. The correct scenarios hold for the real libraries too.
#include <cublas_v2.h>
#include <curand.h>

#include <algorithm>
#include <cmath>

#include "scenarios.cuh"

#define BLAS(call) EXPECT((call) == CUBLAS_STATUS_SUCCESS)
#define RAND(call) EXPECT((call) == CURAND_STATUS_SUCCESS)

using Floats = std::vector<float>;

constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T;
const float kZero = 0, kOne = 1, kTwo = 2;

cublasHandle_t new_handle() {
  cublasHandle_t handle = nullptr;
  BLAS(cublasCreate(&handle));
  return handle;
}

__global__ void double_each(float* values) { values[threadIdx.x] *= 2; }

SCENARIO(gemm_in_every_orientation) {
  constexpr int kM = 3, kColumns = 2, kK = 4, kLead = 5;
  float *a = counting<float>(20), *b = counting<float>(20);
  for (const auto of_a : {kN, kT}) {
    for (const auto of_b : {kN, kT}) {
      float* c = counting<float>(10);
      Floats expected = download(c, 10);
      const auto at = [](cublasOperation_t operation, int row, int column) {
        return static_cast<float>(1 +
                                  (operation == kN ? column * kLead + row : row * kLead + column));
      };
      for (int index = 0; index < kM * kColumns; ++index) {
        const int row = index % kM, column = index / kM;
        for (int k = 0; k < kK; ++k)
          expected[column * kLead + row] += 2 * at(of_a, row, k) * at(of_b, k, column);
      }
      BLAS(cublasSgemm(new_handle(), of_a, of_b, kM, kColumns, kK, &kTwo, a, kLead, b, kLead, &kOne,
                       c, kLead));
      EXPECT(download(c, 10) == expected);
    }
  }
}

SCENARIO(batches_and_mixed_types) {
  cublasHandle_t handle = new_handle();
  // Two products of a row and a column. With beta 0, the output is not read.
  __half* halves = upload(std::vector<__half>{1.0F, 2.0F, 3.0F, 4.0F});
  float* sums = uninitialized<float>(2);
  BLAS(cublasGemmStridedBatchedEx(handle, kN, kN, 1, 1, 2, &kOne, halves, CUDA_R_16F, 1, 2, halves,
                                  CUDA_R_16F, 2, 0, &kZero, sums, CUDA_R_32F, 1, 1, 2,
                                  CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  EXPECT(download(sums, 2) == Floats{5, 11});

  float* a = counting<float>(4);
  float** inputs = upload(std::vector{a + 2, a});
  BLAS(cublasSgemmBatched(handle, kT, kN, 1, 1, 2, &kOne, inputs, 2, inputs, 2, &kZero,
                          upload(std::vector{sums, sums + 1}), 1, 2));
  EXPECT(download(sums, 2) == Floats{25, 5});

  const int one = 1, zero = 0;
  signed char* bytes = upload(std::vector<signed char>(16, -100));
  int* products = uninitialized(16);
  BLAS(cublasGemmEx(handle, kT, kN, 4, 4, 4, &one, bytes, CUDA_R_8I, 4, bytes, CUDA_R_8I, 4, &zero,
                    products, CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
  EXPECT(download(products, 16) == std::vector(16, 40'000));
}

SCENARIO(vectors_with_steps) {
  cublasHandle_t handle = new_handle();
  float *x = counting<float>(6), *y = zeros<float>(6), sum = 0;
  BLAS(cublasSaxpy(handle, 3, &kTwo, x, -1, y, 2));
  EXPECT(download(y, 6) == Floats{6, 0, 4, 0, 2, 0});
  BLAS(cublasSdot(handle, 3, x, 2, y, -2, &sum));
  EXPECT(sum == 1 * 2 + 3 * 4 + 5 * 6);
  BLAS(cublasSgemv(handle, kT, 2, 3, &kOne, x, 2, x, 3, &kOne, y, 1));
  Floats back(5, -1);
  BLAS(cublasGetVector(3, sizeof(float), y, 1, back.data(), 2));
  EXPECT(back == Floats{6 + 9, -1, 19, -1, 4 + 29});
  BLAS(cublasSetMatrix(2, 2, sizeof(float), back.data(), 2, y, 3));
  EXPECT(download(y, 6) == Floats{15, -1, 33, 19, -1, 0});

  cuComplex *z = upload(std::vector<cuComplex>{{1, 2}, {3, 4}}), result{};
  BLAS(cublasCdotc(handle, 1, z, 1, z + 1, 1, &result));
  EXPECT(result.x == 11 && result.y == -2);
}

SCENARIO(in_stream_order_and_captured) {
  cublasHandle_t handle = new_handle();
  float *x = counting<float>(2), *y = zeros<float>(2), *factor = uninitialized<float>(1);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamCreate(&stream));
  BLAS(cublasSetStream(handle, stream));
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  double_each<<<1, 2, 0, stream>>>(x);
  BLAS(cublasSdot(handle, 2, x, 1, x, 1, factor));
  BLAS(cublasSaxpy(handle, 2, factor, x, 1, y, 1));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(executable, stream));
  EXPECT(download(y, 2) == Floats{20 * 2 + 80 * 4, 20 * 4 + 80 * 8});
}

SCENARIO(refused_arguments) {
  float* a = counting<float>(6);
  EXPECT(cublasSgemm(new_handle(), kN, kN, 3, 1, 2, &kOne, a, 2, a, 2, &kZero, a, 3) ==
         CUBLAS_STATUS_INVALID_VALUE);
  EXPECT(cublasSaxpy(nullptr, 1, &kOne, a, 1, a, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
}

SCENARIO(random_numbers) {
  constexpr int kCount = 20'000;
  curandGenerator_t on_device = nullptr, on_host = nullptr;
  RAND(curandCreateGenerator(&on_device, CURAND_RNG_PSEUDO_DEFAULT));
  RAND(curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT));
  float* numbers = uninitialized<float>(kCount);
  const auto has_moments = [&](double mean, double variance) {
    double sum = 0, squares = 0;
    for (const float number : download(numbers, kCount)) {
      sum += number / kCount;
      squares += (number - mean) * (number - mean) / kCount;
    }
    return std::abs(sum - mean) < 0.03 * std::sqrt(variance) &&
           std::abs(squares / variance - 1) < 0.05;
  };
  for (curandGenerator_t each : {on_device, on_host})
    RAND(curandSetPseudoRandomGeneratorSeed(each, 7));
  Floats first(kCount);
  RAND(curandGenerateUniform(on_host, first.data(), kCount));
  RAND(curandGenerateUniform(on_device, numbers, kCount));
  EXPECT(download(numbers, kCount) == first && has_moments(0.5, 1 / 12.0));
  EXPECT(std::ranges::min(first) > 0 && std::ranges::max(first) <= 1);
  RAND(curandGenerateUniform(on_device, numbers, kCount));
  EXPECT(download(numbers, kCount) != first);
  RAND(curandGenerateNormal(on_device, numbers, kCount, 3, 2));
  EXPECT(has_moments(3, 4));
  EXPECT(curandGenerateNormal(on_device, numbers, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
}

SCENARIO(matrix_too_small) {  // @matrix_too_small
  float *a = counting<float>(6), *c = zeros<float>(4);
  BLAS(cublasSgemm(new_handle(), kN, kN, 2, 2, 3, &kOne, a, 3, a, 3, &kZero, c, 2));
}

SCENARIO(adds_to_unwritten) {  // @adds_to_unwritten
  BLAS(cublasSaxpy(new_handle(), 4, &kOne, counting<float>(4), 1, uninitialized<float>(4), 1));
}

SCENARIO(vector_on_host) {  // @vector_on_host
  static float on_host[4];
  BLAS(cublasSaxpy(new_handle(), 4, &kOne, on_host, 1, zeros<float>(4), 1));
}

SCENARIO(input_from_other_stream) {  // @input_from_other_stream
  float *x = counting<float>(4), *y = zeros<float>(4);
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaDeviceSynchronize());
  double_each<<<1, 4, 0, stream>>>(x);
  BLAS(cublasSaxpy(new_handle(), 4, &kOne, x, 1, y, 1));
}

SCENARIO(result_read_too_soon) {  // @result_read_too_soon
  float* y = nullptr;
  OK(cudaMallocManaged(&y, 4 * sizeof(float)));
  BLAS(cublasSaxpy(new_handle(), 4, &kOne, counting<float>(4), 1, y, 1));
  std::printf("%g\n", y[0]);
}

SCENARIO(bytes_for_count) {  // @bytes_for_count
  curandGenerator_t generator = nullptr;
  RAND(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  RAND(curandGenerateUniform(generator, uninitialized<float>(4), 4 * sizeof(float)));
}

SCENARIO(other_function) {  // @other_function
  EXPECT(cublasSscal(new_handle(), 4, &kTwo, counting<float>(4), 1) != CUBLAS_STATUS_SUCCESS);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
