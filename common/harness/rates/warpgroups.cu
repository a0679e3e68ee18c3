// The tensor cores as wgmma drives them. This file is compiled for sm_90a alone.

#include <cuda_fp16.h>

#include <cstdint>

#include "harness/rates/bench.hpp"

namespace kernelcraft {
namespace {

constexpr int kRows = 64, kColumns = 64, kDepth = 16;
constexpr int kWarpgroupThreads = 128;
constexpr int kInFlight = 8;

__device__ volatile float unwanted_sum;

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])

// The first factor is in registers, so that shared memory has time to spare.
__global__ void __launch_bounds__(Bench::kThreads) multiply_in_warpgroups(int rounds) {
  __shared__ alignas(128) half tile[kColumns * kDepth];
  for (int i = threadIdx.x; i < kColumns * kDepth; i += blockDim.x) tile[i] = __sinf(i);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();

  // Unswizzled, in cores of 8 x 8 elements: 128 bytes apart along k, and 256 along n.
  const std::uint64_t descriptor = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 |
                                   std::uint64_t{128 >> 4} << 16 | std::uint64_t{256 >> 4} << 32;
  const unsigned a = reinterpret_cast<const unsigned*>(tile)[threadIdx.x];
  float sums[kRows * kColumns / kWarpgroupThreads] = {};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int product = 0; product < kInFlight; ++product) {
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
          "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18,"
          " %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
          " {%32, %32, %32, %32}, %33, 1, 1, 1, 0;"
          : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20),
            FOUR_SUMS(24), FOUR_SUMS(28)
          : "r"(a), "l"(descriptor)
          : "memory");
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  for (const float sum : sums) {
    if (sum == -1e30F) unwanted_sum = sum;
  }
}

#undef FOUR_SUMS

}  // namespace

void measure_warpgroups(Bench& bench) {
  GpuRates& rates = bench.rates;
  rates.warpgroup_multiply_adds = rates.tensor_multiply_adds;
  if (rates.capability != 90) return;
  const double cycles = bench.cycles_for_each(256, [&](int rounds) {
    multiply_in_warpgroups<<<bench.full_grid(), Bench::kThreads, 0, bench.stream>>>(rounds);
  });
  rates.warpgroup_multiply_adds =
      rates.threads_per_sm / kWarpgroupThreads * kInFlight * kRows * kColumns * kDepth / cycles;
}

}  // namespace kernelcraft
