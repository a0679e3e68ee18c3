// What each SM has to itself: shared memory, the L1 cache, the texture unit and barriers.

#include "harness/allocation.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/rates/bench.hpp"

namespace kernelcraft {
namespace {

constexpr int kInRound = 32;
constexpr int kWords = 2048;
constexpr int kTextureSide = 32;

__device__ volatile unsigned unwanted;

// `zero` keeps the loads inside the loop.
__global__ void read_shared(int rounds, int zero) {
  __shared__ unsigned words[kWords];
  for (int i = threadIdx.x; i < kWords; i += blockDim.x) words[i] = i;
  __syncthreads();
  const unsigned* own = words + threadIdx.x;
  unsigned all = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, own += zero) {
#pragma unroll
    for (int i = 0; i < kInRound; ++i) all ^= own[32 * i];
  }
  if (all == 1) unwanted = all;
}

// Each word holds the address of the next.
__global__ void chase_in_shared(int rounds) {
  __shared__ unsigned links[2];
  auto at = static_cast<unsigned>(__cvta_generic_to_shared(links));
  links[0] = at + sizeof(unsigned);
  links[1] = at;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kInRound; ++i) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at)::"memory");
  }
  if (at == 1) unwanted = at;
}

__global__ void chase_in_l1(const void* at, int rounds) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kInRound; ++i) asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at));
  }
  if (at == nullptr) unwanted = 0;
}

// Each lane has a line and a bank of its own.
__global__ void read_lines(const unsigned* words, int rounds, int zero) {
  const unsigned* own = words + threadIdx.x % 32 * 33;
  unsigned all = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, own += zero) {
#pragma unroll
    for (int i = 0; i < kInRound; ++i) all ^= __ldca(own + 32 * i);
  }
  if (all == 1) unwanted = all;
}

__global__ void filter(cudaTextureObject_t texture, int rounds) {
  float x = threadIdx.x % 2 + threadIdx.x / 4 % 8 * 2 + 0.3F;
  const float y = threadIdx.x / 2 % 2 + 0.3F;
  float all = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, x += 1e-3F) {
#pragma unroll
    for (int i = 0; i < kInRound / 4; ++i) all += tex2D<float>(texture, x, y + i);
  }
  if (all == 1) unwanted = 1;
}

__global__ void meet(int rounds) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kInRound; ++i) __syncthreads();
  }
}

double texture_lanes(const Bench& bench, void* texels) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {texels, cudaCreateChannelDesc<float>(), kTextureSide, kTextureSide,
                          kTextureSide * sizeof(float)};
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture = 0;
  require_cuda(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), "make a texture");
  const double cycles = bench.cycles_for_each(64, [&](int rounds) {
    filter<<<bench.full_grid(), Bench::kThreads, 0, bench.stream>>>(texture, rounds);
  });
  cudaDestroyTextureObject(texture);
  return bench.rates.threads_per_sm * kInRound / 4 / cycles;
}

}  // namespace

void measure_storage_of_sm(Bench& bench) {
  GpuRates& rates = bench.rates;
  cudaStream_t stream = bench.stream;
  const auto cycles_for_each = [&](int rounds, const std::function<void(int)>& work) {
    return bench.cycles_for_each(rounds, work) / kInRound;
  };
  Allocation memory(Memory::device, 2 * kWords * sizeof(unsigned));
  require_cuda(cudaMemset(memory.data(), 0, memory.size()), "clear a buffer");
  require_cuda(cudaDeviceSynchronize(), "clear a buffer");
  const auto* words = reinterpret_cast<const unsigned*>(memory.data());

  rates.wavefronts = rates.threads_per_sm / 32 / cycles_for_each(256, [&](int rounds) {
                       read_shared<<<bench.full_grid(), Bench::kThreads, 0, stream>>>(rounds, 0);
                     });
  rates.l1_lines =
      rates.threads_per_sm / cycles_for_each(16, [&](int rounds) {
        read_lines<<<bench.full_grid(), Bench::kThreads, 0, stream>>>(words, rounds, 0);
      });
  rates.texture_lanes = texture_lanes(bench, memory.data());
  rates.shared_latency =
      cycles_for_each(512, [&](int rounds) { chase_in_shared<<<1, 1, 0, stream>>>(rounds); });
  rates.barrier_latency =
      cycles_for_each(512, [&](int rounds) { meet<<<1, Bench::kThreads, 0, stream>>>(rounds); });

  memory.write(0, std::as_bytes(std::span(&words, 1)));
  require_cuda(cudaDeviceSynchronize(), "fill a buffer");
  rates.l1_latency =
      cycles_for_each(512, [&](int rounds) { chase_in_l1<<<1, 1, 0, stream>>>(words, rounds); });
}

}  // namespace kernelcraft
