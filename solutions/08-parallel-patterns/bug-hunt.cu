// bug-hunt: the sum under a moving window, with the three bugs fixed.

#include <cuda_runtime.h>

constexpr int kThreads = 256;  // and sums in a tile
constexpr int kTilesPerBlock = 4;

// A tile's sums need kThreads + window - 1 values, which the block first copies to shared memory.
__global__ void sums_kernel(const int* values, int n, int window, int* sums) {
  extern __shared__ int tile[];

  for (int turn = 0; turn < kTilesPerBlock; ++turn) {
    const int first = (blockIdx.x * kTilesPerBlock + turn) * kThreads;
    if (first + window > n) return;  // no sum is left, for any thread of the block

    for (int i = threadIdx.x; i < kThreads + window - 1; i += kThreads) {
      // The overrun: the guard must test the index that is used.
      tile[i] = first + i < n ? values[first + i] : 0;
    }
    __syncthreads();

    if (first + threadIdx.x + window <= n) {
      int sum = 0;
      for (int i = 0; i < window; ++i) sum += tile[threadIdx.x + i];
      sums[first + threadIdx.x] = sum;
    }
    // The race: nobody may load the next tile while another thread still reads this one.
    __syncthreads();
  }
}

struct DeviceArray {
  int* data = nullptr;
  ~DeviceArray() { cudaFree(data); }
};

#define RETURN_IF_FAILED(call) \
  if (const cudaError_t status = (call); status != cudaSuccess) return status

cudaError_t moving_sums(const int* values, int n, int window, int* sums) {
  if (n < window) return cudaSuccess;

  const int count = n - window + 1;
  DeviceArray device_values;
  DeviceArray device_sums;
  RETURN_IF_FAILED(cudaMalloc(&device_values.data, n * sizeof(int)));
  RETURN_IF_FAILED(cudaMalloc(&device_sums.data, count * sizeof(int)));
  RETURN_IF_FAILED(cudaMemcpy(device_values.data, values, n * sizeof(int), cudaMemcpyDefault));

  const int blocks = (count + kThreads * kTilesPerBlock - 1) / (kThreads * kTilesPerBlock);
  const int shared_bytes = (kThreads + window - 1) * sizeof(int);
  // What the unchecked error hid: a block gets more than 48 KiB only on request.
  RETURN_IF_FAILED(
      cudaFuncSetAttribute(sums_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  sums_kernel<<<blocks, kThreads, shared_bytes>>>(device_values.data, n, window, device_sums.data);
  // The unchecked error: waiting reports a kernel that failed, and not one that never started.
  RETURN_IF_FAILED(cudaGetLastError());
  RETURN_IF_FAILED(cudaDeviceSynchronize());

  return cudaMemcpy(sums, device_sums.data, count * sizeof(int), cudaMemcpyDefault);
}
