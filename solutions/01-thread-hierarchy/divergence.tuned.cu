// divergence, for kinds that follow no pattern. Each block sorts its elements by kind as it runs,
// so that most warps get one kind. Nothing but kind_of knows that the kinds here take turns.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

constexpr unsigned kThreadsPerBlock = 256;
constexpr unsigned kKinds = 4;

__device__ std::uint32_t rotate(std::uint32_t x, int bits) { return x << bits | x >> (32 - bits); }
__device__ std::uint32_t mix0(std::uint32_t x) { return (x ^ (x >> 15)) * 0x2C1B3C6D + 1; }
__device__ std::uint32_t mix1(std::uint32_t x) { return rotate(x * (2 * x + 1), 5) ^ 0x9E3779B9; }
__device__ std::uint32_t mix2(std::uint32_t x) { return rotate(x ^ 0x7F4A7C15, 11) * 9; }
__device__ std::uint32_t mix3(std::uint32_t x) { return rotate(x + (x * x | 5), 16); }

__device__ std::uint32_t mix(unsigned kind, std::uint32_t x, int rounds) {
  if (kind == 0) {
    for (int round = 0; round < rounds; ++round) x = mix0(x);
  } else if (kind == 1) {
    for (int round = 0; round < rounds; ++round) x = mix1(x);
  } else if (kind == 2) {
    for (int round = 0; round < rounds; ++round) x = mix2(x);
  } else {
    for (int round = 0; round < rounds; ++round) x = mix3(x);
  }
  return x;
}

// This could as well look at the value, or load the kind from another array.
__device__ unsigned kind_of(std::size_t i) { return i % kKinds; }

__global__ void scramble_kernel(const std::uint32_t* in, std::uint32_t* out, std::size_t n,
                                int rounds) {
  __shared__ unsigned counts[kKinds];
  __shared__ unsigned sorted[kThreadsPerBlock];  // the block's elements, by their place in it

  const std::size_t first = std::size_t{blockIdx.x} * kThreadsPerBlock;
  const bool has_element = first + threadIdx.x < n;
  if (threadIdx.x < kKinds) counts[threadIdx.x] = 0;
  __syncthreads();

  // atomicAdd returns the old count, so each element gets a number of its own within its kind.
  const unsigned kind = kind_of(first + threadIdx.x);
  unsigned place = has_element ? atomicAdd(&counts[kind], 1) : 0;
  __syncthreads();

  for (unsigned earlier = 0; earlier < kind; ++earlier) place += counts[earlier];
  if (has_element) sorted[place] = threadIdx.x;
  __syncthreads();

  // The list has as many entries as there are elements, so the same threads have one as before.
  if (has_element) {
    const std::size_t i = first + sorted[threadIdx.x];
    out[i] = mix(kind_of(i), in[i], rounds);
  }
}

void scramble(const std::uint32_t* in, std::uint32_t* out, std::size_t n, int rounds,
              cudaStream_t stream) {
  if (n == 0) return;

  const unsigned blocks = (n + kThreadsPerBlock - 1) / kThreadsPerBlock;
  scramble_kernel<<<blocks, kThreadsPerBlock, 0, stream>>>(in, out, n, rounds);
}
