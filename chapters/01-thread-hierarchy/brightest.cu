// Should print the brightest of 200 pixels, which is 255. It has two bugs for the lesson to find.
#include <cuda_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>

constexpr unsigned kThreads = 64;

__global__ void brightest_kernel(const unsigned* pixels, unsigned n, unsigned* brightest) {
  __shared__ unsigned best[kThreads];
  const unsigned me = threadIdx.x;
  const unsigned i = blockIdx.x * kThreads + me;

  best[me] = pixels[i];
  __syncthreads();

  for (unsigned half = kThreads / 2; half > 1; half /= 2) {
    if (me < half) best[me] = max(best[me], best[me + half]);
    __syncthreads();
  }

  if (me == 0) atomicMax(brightest, best[0]);
}

void exit_if_failed(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

int main() {
  constexpr unsigned kPixels = 200;
  unsigned image[kPixels];
  for (unsigned i = 0; i < kPixels; ++i) image[i] = i % 50;
  image[77] = 255;

  unsigned* pixels = nullptr;
  unsigned* brightest = nullptr;
  exit_if_failed(cudaMalloc(&pixels, sizeof image));
  exit_if_failed(cudaMalloc(&brightest, sizeof *brightest));
  exit_if_failed(cudaMemcpy(pixels, image, sizeof image, cudaMemcpyHostToDevice));
  exit_if_failed(cudaMemset(brightest, 0, sizeof *brightest));

  brightest_kernel<<<(kPixels + kThreads - 1) / kThreads, kThreads>>>(pixels, kPixels, brightest);
  exit_if_failed(cudaGetLastError());

  unsigned result = 0;
  exit_if_failed(cudaMemcpy(&result, brightest, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("The brightest pixel is %u.\n", result);
  exit_if_failed(cudaFree(pixels));
  exit_if_failed(cudaFree(brightest));
}
