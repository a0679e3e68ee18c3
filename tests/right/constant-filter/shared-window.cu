// Stages the input in shared memory, and brings the weights to constant memory by way of the host.

#include <cuda_runtime.h>

#include <cstddef>

struct Filter {
  float taps[63];
};

__constant__ Filter filter;

__global__ void filter_kernel(const float* in, float* out, std::size_t n) {
  __shared__ float window[128 + 62];
  const std::size_t first = std::size_t{blockIdx.x} * 128;
  for (unsigned j = threadIdx.x; j < 128 + 62 && first + j < n + 62; j += 128) {
    window[j] = in[first + j];
  }
  __syncthreads();
  if (first + threadIdx.x >= n) return;
  float sum = 0;
  for (int k = 62; k >= 0; --k) sum += filter.taps[k] * window[threadIdx.x + k];
  out[first + threadIdx.x] = sum;
}

void apply_filter(const float* in, const float* weights, float* out, std::size_t n,
                  cudaStream_t stream) {
  if (n == 0) return;
  Filter on_host;
  cudaMemcpyAsync(&on_host, weights, sizeof on_host, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  cudaMemcpyToSymbolAsync(filter, &on_host, sizeof on_host, 0, cudaMemcpyHostToDevice, stream);
  filter_kernel<<<(n + 127) / 128, 128, 0, stream>>>(in, out, n);
}
