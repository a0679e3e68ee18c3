// A device lambda, which calls the host library's constexpr functions.

#include <algorithm>
#include <functional>

constexpr std::size_t kThreads = 256;

template <class Body>
__global__ void for_each_index(std::size_t n, Body body) {
  const std::size_t i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) body(i);
}

void vector_add(const float* a, const float* b, float* out, std::size_t n, cudaStream_t stream) {
  const std::size_t blocks = std::max<std::size_t>((n + kThreads - 1) / kThreads, 1);
  for_each_index<<<blocks, kThreads, 0, stream>>>(
      n, [=] __device__(std::size_t i) { out[i] = std::plus<float>()(a[i], b[i]); });
}
