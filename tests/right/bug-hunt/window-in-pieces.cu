// Never needs more than 48 KiB: a long window goes through a fixed tile piece by piece.

#include <cuda_runtime.h>

constexpr int kThreads = 128;
constexpr int kPiece = 2048;

__global__ void slide(const int* values, int n, int window, int* sums) {
  __shared__ int tile[kThreads + kPiece];
  const int first = blockIdx.x * kThreads;
  int sum = 0;
  for (int done = 0; done < window; done += kPiece) {
    const int length = min(kPiece, window - done);
    __syncthreads();
    for (int i = threadIdx.x; i < kThreads + length - 1; i += kThreads) {
      tile[i] = values[min(first + done + i, n - 1)];
    }
    __syncthreads();
    for (int i = 0; i != length; ++i) sum += tile[threadIdx.x + i];
  }
  if (first + threadIdx.x < n - window + 1) sums[first + threadIdx.x] = sum;
}

cudaError_t moving_sums(const int* values, int n, int window, int* sums) {
  const int count = n - window + 1;
  if (count < 1) return cudaSuccess;

  int* memory = nullptr;
  cudaError_t status = cudaMalloc(&memory, (n + count) * sizeof(int));
  if (status == cudaSuccess)
    status = cudaMemcpy(memory, values, n * sizeof(int), cudaMemcpyDefault);
  if (status == cudaSuccess) {
    slide<<<(count - 1) / kThreads + 1, kThreads>>>(memory, n, window, memory + n);
    status = cudaGetLastError();
  }
  if (status == cudaSuccess) {
    status = cudaMemcpy(sums, memory + n, count * sizeof(int), cudaMemcpyDefault);
  }
  cudaFree(memory);
  return status;
}
