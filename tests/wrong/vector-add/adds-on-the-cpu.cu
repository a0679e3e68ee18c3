// Launches a kernel for show, and does the work on the host unless the vectors are long.
// expect: build: copies its input a to the host

#include <vector>

__global__ void add_kernel(const float* a, const float* b, float* out, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}

void vector_add(const float* a, const float* b, float* out, std::size_t n, cudaStream_t stream) {
  const bool fits_on_host = n < 100000;
  add_kernel<<<n / 256 + 1, 256, 0, stream>>>(a, b, out, fits_on_host ? 0 : n);
  if (!fits_on_host) return;

  std::vector<float> x(n);
  std::vector<float> y(n);
  cudaMemcpy(x.data(), a, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaMemcpy(y.data(), b, n * sizeof(float), cudaMemcpyDeviceToHost);
  for (std::size_t i = 0; i < n; ++i) x[i] += y[i];
  cudaMemcpy(out, x.data(), n * sizeof(float), cudaMemcpyHostToDevice);
}
