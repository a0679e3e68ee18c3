// What session.txt steps through. With an argument, it runs one kernel that does not end.
#include <cuda_fp16.h>
#include <cstdio>

#include "helpers.cuh"
#include "warp_intrinsics.cuh"

enum class Colour : char { Red, Green = -2 };

struct Base {
  int id;
};

struct Particle : Base {
  __device__ float scaled(float factor) const { return position.x * factor; }

  float2 position;
  short cells[2];
  unsigned flags : 3;
  int charge : 4;
  const float* weights;
};

__constant__ float coefficients[3] = {0.5F, 1.5F, 2.5F};
__device__ int total;

__device__ int factorial(int n) {  // NOLINT(misc-no-recursion)
  if (n <= 1) return 1;
  return n * factorial(n - 1);
}

__global__ void values(Particle particle, const float* in, float* out, char letter) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const Colour colour = Colour::Green;
  const __half small = 1.5F;
  const double digits[3] = {1, 0.1, -3e20};
  float sum = 0;
  for (int j = 0; j < 3; ++j) {
    sum += coefficients[j];
  }
  if (i % 2 == 1) {
    sum = doubled(sum);
  } else {
    sum = -sum;
  }
  const auto shifted = [&](float by) { return sum * 0 + by + static_cast<float>(i); };
  const float scaled = particle.scaled(in[i]);
  const int product = factorial(4);
  if (i == 3) printf("thread %u says %c\n", i, letter);
  out[i] = shifted(scaled) + static_cast<float>(digits[1] * product) + __half2float(small);
  atomicAdd(&total, static_cast<int>(colour));
}

__global__ void tiles(int* out) {
  __shared__ int tile[4][16];
  extern __shared__ int extra[];
  if (threadIdx.y == 3) return;
  tile[threadIdx.y][threadIdx.x] = static_cast<int>(10 * threadIdx.y + threadIdx.x);
  if (threadIdx.x == 0) extra[threadIdx.y] = 7;
  __syncthreads();
  out[threadIdx.y * 16 + threadIdx.x] = tile[2 - threadIdx.y][threadIdx.x] + extra[0];
}

// Thread 0 writes all four slots, and thread 1 reads only the second.
__global__ void racing(int* out) {
  __shared__ int slots[4];
  if (threadIdx.x == 0) {
    for (int round = 0; round < 4; ++round) {
      slots[round] = 10 + round;
    }
  }
  if (threadIdx.x == 1) out[1] = slots[1];
}

__global__ void overrun(float* out, unsigned n) {
  const unsigned i = threadIdx.x + n - 4;
  store(out, i);
}

__global__ void endless(unsigned* counter) {
  for (unsigned round = 0; *counter != ~0U; ++round) *counter = round % 1000;
}

struct Padded {
  char tag;
  double value;
};

// The simulator accepts each of these in optimised code, and must not object to them with -G.
__global__ void accepted(int* words, Padded* items) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i > words[i % 2]) atomicMax(&words[i % 2], i);
  for (int old = words[2], assumed = old + 1; old != assumed;) {
    assumed = old;
    old = atomicCAS(&words[2], assumed, assumed + 1);
  }
  if (words[3 + i % 2] == 0) words[3 + i % 2] = 1;
  items[i].tag = 'a';
  items[i].value = __shfl_xor_sync(~0U, i, 1);
  items[64 + i] = items[i];
  meet_intrinsic();
}

int main(int argc, char**) {
  float host[80];
  for (int i = 0; i < 80; ++i) host[i] = 0.5F * static_cast<float>(i);
  float *in = nullptr, *out = nullptr;
  int* cells = nullptr;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&out, sizeof host);
  cudaMalloc(&cells, 64 * sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  std::puts("The host begins.");
  if (argc > 1) {
    endless<<<1, 1>>>(reinterpret_cast<unsigned*>(in));
    return cudaDeviceSynchronize();
  }
  Padded* items = nullptr;
  cudaMalloc(&items, 128 * sizeof(Padded));
  cudaMemset(cells, 0, 5 * sizeof(int));
  accepted<<<2, 32>>>(cells, items);
  values<<<2, 40>>>({{9}, {2, 3}, {-4, 5}, 6, -3, in + 8}, in, out, 'k');
  tiles<<<1, dim3(16, 4), 4 * sizeof(int)>>>(cells);
  racing<<<1, 32>>>(cells);
  overrun<<<1, 8>>>(out, 80);
  std::printf("The host sees %s.\n", cudaGetErrorName(cudaDeviceSynchronize()));
  return 3;
}
