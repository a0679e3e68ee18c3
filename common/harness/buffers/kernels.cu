#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"

namespace kernelcraft::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocks = 4096;
constexpr int kChains = 16;  // independent sums per thread, to cover the latency of an FMA
constexpr int kSteps = 4096;

__device__ unsigned long long lowest_changed;

// Storing here, under a condition that never holds, keeps the compiler from deleting the work.
__device__ float sink;

__device__ std::size_t first_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t stride() { return std::size_t{gridDim.x} * blockDim.x; }

template <class T>
__global__ void generate_kernel(T* data, std::size_t count, Recipe recipe) {
  for (std::size_t i = first_index(); i < count; i += stride()) {
    data[i] = recipe.values.at<T>(recipe.key, i);
  }
}

template <class T>
__global__ void find_changed_kernel(const T* data, std::size_t count, Recipe recipe) {
  for (std::size_t i = first_index(); i < count; i += stride()) {
    if (data[i] != recipe.values.at<T>(recipe.key, i)) {
      atomicMin(&lowest_changed, i);
      return;
    }
  }
}

__global__ void find_difference_kernel(const std::byte* a, const std::byte* b, std::size_t bytes) {
  for (std::size_t i = first_index(); i < bytes; i += stride()) {
    if (a[i] != b[i]) {
      atomicMin(&lowest_changed, i);
      return;
    }
  }
}

__global__ void fill_kernel(std::uint32_t* data, std::size_t words, std::uint32_t value) {
  for (std::size_t i = first_index(); i < words; i += stride()) data[i] = value;
}

__global__ void read_kernel(const uint4* data, std::size_t count) {
  unsigned bits = 0;
#pragma unroll 4
  for (std::size_t i = first_index(); i < count; i += stride()) {
    const uint4 words = data[i];
    bits ^= words.x ^ words.y ^ words.z ^ words.w;
  }
  if (bits == 0x12345679) sink = 1;
}

__global__ void multiply_add_kernel(float factor) {
  float sums[kChains];
  for (int chain = 0; chain < kChains; ++chain) sums[chain] = float(threadIdx.x + chain);
#pragma unroll 16
  for (int step = 0; step < kSteps; ++step) {
    for (float& sum : sums) sum = fmaf(sum, factor, 1.0f);
  }
  float total = 0;
  for (const float sum : sums) total += sum;
  if (total < 0) sink = total;
}

__device__ double share_lost;

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void watch_clock_kernel() {
  constexpr unsigned long long kWatch = 5'000'000;
  constexpr unsigned long long kShortestGap = 50'000;  // far more than a tick of the clock
  const unsigned long long start = nanoseconds();
  unsigned long long last = start;
  unsigned long long lost = 0;
  while (last - start < kWatch) {
    const unsigned long long now = nanoseconds();
    if (now - last > kShortestGap) lost += now - last;
    last = now;
  }
  share_lost = static_cast<double>(lost) / static_cast<double>(last - start);
}

void require_launch() { require_cuda(cudaGetLastError(), "run the harness's kernel"); }

// What a searching kernel leaves in lowest_changed, or `none`.
template <class Launch>
std::size_t search(std::size_t none, const Launch& launch) {
  unsigned long long index = none;
  require_cuda(cudaMemcpyToSymbol(lowest_changed, &index, sizeof index), "compare an input");
  launch();
  require_launch();
  require_cuda(cudaMemcpyFromSymbol(&index, lowest_changed, sizeof index), "compare an input");
  return index;
}

}  // namespace

void generate(void* data, std::size_t count, const Recipe& recipe) {
  with_type(recipe.element, [&](auto sample) {
    generate_kernel<<<kBlocks, kThreads>>>(static_cast<decltype(sample)*>(data), count, recipe);
  });
  require_launch();
}

std::size_t first_changed(const void* data, std::size_t count, const Recipe& recipe) {
  return search(count, [&] {
    with_type(recipe.element, [&](auto sample) {
      const auto* elements = static_cast<const decltype(sample)*>(data);
      find_changed_kernel<<<kBlocks, kThreads>>>(elements, count, recipe);
    });
  });
}

std::size_t first_difference(const std::byte* a, const std::byte* b, std::size_t bytes) {
  return search(bytes, [&] { find_difference_kernel<<<kBlocks, kThreads>>>(a, b, bytes); });
}

void fill_words(void* data, std::size_t words, std::uint32_t value) {
  fill_kernel<<<kBlocks, kThreads>>>(static_cast<std::uint32_t*>(data), words, value);
  require_launch();
}

void read_all(const void* data, std::size_t bytes) {
  read_kernel<<<kBlocks, kThreads, 0, gpu().stream>>>(static_cast<const uint4*>(data),
                                                      bytes / sizeof(uint4));
  require_launch();
}

double multiply_add(int multiprocessors) {
  const int blocks = 48 * multiprocessors;  // whole waves, whether an SM holds 4, 6 or 8 blocks
  multiply_add_kernel<<<blocks, kThreads, 0, gpu().stream>>>(0.5f);
  require_launch();
  return 2.0 * blocks * kThreads * kChains * kSteps;
}

double share_of_time_lost() {
  watch_clock_kernel<<<1, 1>>>();
  require_launch();
  double share = 0;
  require_cuda(cudaMemcpyFromSymbol(&share, share_lost, sizeof share), "watch its clock");
  return share;
}

}  // namespace kernelcraft::kernels
