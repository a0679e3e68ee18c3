#include "workloads.hpp"

namespace kernelcraft::workloads {
namespace {

__device__ int thread_number() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void copy_kernel(const float4* __restrict__ from, float4* __restrict__ to) {
  to[thread_number()] = from[thread_number()];
}

__global__ void multiply_add_kernel(float* out, int rounds, int rounds_of_first_block) {
  float values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  const auto factor = static_cast<float>(threadIdx.x);
  for (int round = blockIdx.x == 0 ? rounds_of_first_block : rounds; round > 0; --round) {
#pragma unroll
    for (int step = 0; step < 64; ++step) values[step % 8] = fmaf(values[step % 8], factor, 1);
  }
  float sum = 0;
  for (const float value : values) sum += value;
  out[thread_number()] = sum;
}

__global__ void read_shared_kernel(float* out, int rounds, int stride) {
  __shared__ volatile float words[2048];
  for (int i = static_cast<int>(threadIdx.x); i < 2048; i += kThreads) words[i] = 1;
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 16; ++i) sum += words[threadIdx.x % 32 * stride + i * 32];  // conflicts
  }
  out[thread_number()] = sum;
}

__global__ void sleep_kernel(unsigned nanoseconds) { __nanosleep(nanoseconds); }

__global__ void add_kernel(float* sum) { atomicAdd(sum, 1.0F); }

__global__ void increment_kernel(float* values, int count) {
  for (int i = thread_number(); i < count; i += static_cast<int>(blockDim.x)) ++values[i];
}

__global__ void indices_kernel(int* indices) { indices[thread_number()] = thread_number() ^ 1; }

__global__ void gather_kernel(const int* indices, const float* values, float* out) {
  out[thread_number()] = values[indices[thread_number()]];
}

__global__ void queue_kernel(int* next, float* out, int count) {
  for (int item = atomicAdd(next, 1); item < count; item = atomicAdd(next, 1)) out[item] = 1;
}

}  // namespace

void copy(const float4* from, float4* to, int count, cudaStream_t stream) {
  copy_kernel<<<count / kThreads, kThreads, 0, stream>>>(from, to);
}

void multiply_add(float* out, int blocks, int rounds, int rounds_of_first_block,
                  cudaStream_t stream) {
  multiply_add_kernel<<<blocks, kThreads, 0, stream>>>(out, rounds, rounds_of_first_block);
}

void read_shared(float* out, int blocks, int rounds, int stride) {
  read_shared_kernel<<<blocks, kThreads>>>(out, rounds, stride);
}

void sleep_in_one_block(unsigned nanoseconds) { sleep_kernel<<<1, kThreads>>>(nanoseconds); }

void add_to_one_word(float* sum, int blocks) { add_kernel<<<blocks, kThreads>>>(sum); }

void increment_with_one_block(float* values, int count, int threads) {
  increment_kernel<<<1, threads>>>(values, count);
}

void write_indices(int* indices, int count) {
  indices_kernel<<<count / kThreads, kThreads>>>(indices);
}

void gather(const int* indices, const float* values, float* out, int count) {
  gather_kernel<<<count / kThreads, kThreads>>>(indices, values, out);
}

void work_off_queue(int* next, float* out, int count) {
  queue_kernel<<<128, kThreads>>>(next, out, count);
}

}  // namespace kernelcraft::workloads
