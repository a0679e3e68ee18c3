// What the SMs share: the L2 cache, its atomics, and the device's memory.

#include <bit>

#include "harness/allocation.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/rates/bench.hpp"
#include "harness/sizes.hpp"

namespace kernelcraft {
namespace {

constexpr int kInFlight = 8;
constexpr unsigned kWordsOfSector = 8;

__device__ volatile unsigned never_stored;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy_vectors(const uint4* __restrict__ from, uint4* __restrict__ to) {
  const std::size_t first = std::size_t{blockIdx.x} * blockDim.x * 4 + threadIdx.x;
  uint4 vectors[4];
  for (int i = 0; i < 4; ++i) vectors[i] = from[first + i * blockDim.x];
  for (int i = 0; i < 4; ++i) to[first + i * blockDim.x] = vectors[i];
}

// In all of these, `mask` is one less than the size of a buffer that fits in the L2 cache.
__global__ void read_vectors(const uint4* vectors, unsigned mask, int rounds) {
  unsigned at = thread_number(), all = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kInFlight; ++i, at += 33 * blockDim.x) {
      const uint4 vector = __ldcg(vectors + (at & mask));
      all |= vector.x | vector.y | vector.z | vector.w;
    }
  }
  if (all == 1) never_stored = all;
}

enum class Access { load, store, atomic, atomic_in_one_kib };

template <Access access>
__global__ void scatter(unsigned* words, unsigned mask, int rounds) {
  unsigned random = thread_number() * 0x9e3779b9, all = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      random = random * 0x2c9277b5 + 0xac564b05;
      const unsigned at = random >> 6 & mask;
      if (access == Access::load) all |= __ldcg(words + at);
      if (access == Access::store) words[at] = 0;
      if (access == Access::atomic) atomicAdd(words + at, 2);
      if (access == Access::atomic_in_one_kib)
        atomicAdd(words + threadIdx.x % 32 * kWordsOfSector + (random >> 29), 2);
    }
  }
  if (all == 1) never_stored = all;
}

// ptxas would combine a warp's additions of integers.
__global__ void add_to_one_word(float* sum) { atomicAdd(sum, 1.0F); }

// The words are zero, but each address waits for the word before.
__global__ void chase(const unsigned* words, unsigned mask, int steps) {
  constexpr unsigned kStride = 33 * 32;
  unsigned at = 0;
#pragma unroll 8
  for (int step = 0; step < steps; ++step) at = (at + kStride + __ldcg(words + at)) & mask;
  if (at == 1) never_stored = at;
}

}  // namespace

void measure_global_memory(Bench& bench) {
  GpuRates& rates = bench.rates;
  cudaStream_t stream = bench.stream;
  constexpr std::size_t kBytesOfBlock = Bench::kThreads * 4 * sizeof(uint4);
  const auto blocks = static_cast<int>(streaming_items(2 * kBytesOfBlock) / 2);
  const Allocation from(Memory::device, 2 * blocks * kBytesOfBlock),
      to(Memory::device, from.size());
  require_cuda(cudaMemset(from.data(), 0, from.size()), "clear a buffer");
  require_cuda(cudaDeviceSynchronize(), "clear a buffer");
  auto* words = reinterpret_cast<unsigned*>(from.data());
  const auto* vectors = reinterpret_cast<const uint4*>(from.data());

  rates.memory_bytes = 2 * kBytesOfBlock / bench.ns_for_each(blocks, [&](int count) {
    copy_vectors<<<count, Bench::kThreads, 0, stream>>>(vectors,
                                                        reinterpret_cast<uint4*>(to.data()));
  });
  const auto latency = [&](std::size_t bytes) {
    const auto mask = static_cast<unsigned>(std::bit_floor(bytes / sizeof(unsigned)) - 1);
    return bench.cycles_for_each(
        4096, [&](int steps) { chase<<<1, 1, 0, stream>>>(words, mask, steps); });
  };
  rates.memory_latency = latency(from.size());
  rates.l2_latency = latency(128 << 10);

  const unsigned cached_bytes = std::bit_floor(static_cast<unsigned>(rates.l2_bytes / 4));
  const auto read_on = [&](int grid, int threads) {
    return 1.0 * grid * threads * kInFlight * sizeof(uint4) /
           bench.ns_for_each(128, [&](int rounds) {
             read_vectors<<<grid, threads, 0, stream>>>(vectors, cached_bytes / sizeof(uint4) - 1,
                                                        rounds);
           });
  };
  rates.l2_cache_bytes = read_on(bench.full_grid(), Bench::kThreads);
  rates.port_bytes = read_on(1, 1024) / rates.cycles_per_ns;

  const auto rate_of = [&](auto kernel, int rounds) {
    return 1.0 * bench.full_grid() * Bench::kThreads * kInFlight /
           bench.ns_for_each(rounds, [&](int count) {
             kernel<<<bench.full_grid(), Bench::kThreads, 0, stream>>>(
                 words, cached_bytes / sizeof(unsigned) - 1, count);
           });
  };
  rates.scattered_loads = rate_of(scatter<Access::load>, 16);
  rates.scattered_stores = rate_of(scatter<Access::store>, 16);
  rates.scattered_atomics = rate_of(scatter<Access::atomic>, 16);
  rates.atomics_on_one_kib = rate_of(scatter<Access::atomic_in_one_kib>, 2);
  rates.atomics_on_one_word = Bench::kThreads / bench.ns_for_each(4096, [&](int count) {
    add_to_one_word<<<count, Bench::kThreads, 0, stream>>>(reinterpret_cast<float*>(words));
  });
}

}  // namespace kernelcraft
