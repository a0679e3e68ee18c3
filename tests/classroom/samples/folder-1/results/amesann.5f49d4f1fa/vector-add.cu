__global__ void add(const float* a, const float* b, float* out, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}

void vector_add(const float* a, const float* b, float* out, std::size_t n, cudaStream_t stream) {
  add<<<n / 256 + 1, 256, 0, stream>>>(a, b, out, n);
}
