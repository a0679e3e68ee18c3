// The clock, and the units that compute.

#include <mma.h>

#include "harness/cuda_errors.hpp"
#include "harness/rates/bench.hpp"

namespace kernelcraft {
namespace {

constexpr int kChains = 8;  // enough independent work to hide any unit's latency
constexpr int kUnrolled = 16;

// The compiler must assume that results are wanted, though the kernels hardly ever store here.
__device__ volatile float sink;

struct FloatStep {
  using Value = float;
  __device__ static float step(float x, float y) { return fmaf(x, y, y); }
};
struct DoubleStep {
  using Value = double;
  __device__ static double step(double x, double y) { return fma(x, y, y); }
};
struct IntegerStep {
  using Value = unsigned;
  __device__ static unsigned step(unsigned x, unsigned y) { return __funnelshift_l(x, x, y); }
};
struct MultiplyStep {
  using Value = unsigned;
  __device__ static unsigned step(unsigned x, unsigned y) { return x * x + y; }
};
struct SpecialStep {
  using Value = float;
  __device__ static float step(float x, float) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
};

template <class Step, int chains>
__global__ void repeat(int rounds, typename Step::Value operand) {
  typename Step::Value values[chains];
  for (int chain = 0; chain < chains; ++chain) values[chain] = threadIdx.x + chain + 1;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kUnrolled * kChains; ++step)
      values[step % chains] = Step::step(values[step % chains], operand);
  }
  for (int chain = 0; chain < chains; ++chain) {
    if (values[chain] == 12345) sink = 0;
  }
}

template <class Step>
double lanes_for(const Bench& bench, int rounds) {
  const double cycles = bench.cycles_for_each(rounds, [&](int count) {
    repeat<Step, kChains><<<bench.full_grid(), Bench::kThreads, 0, bench.stream>>>(count, 1);
  });
  return bench.rates.threads_per_sm * kUnrolled * kChains / cycles;
}

__global__ void watch_clock(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

constexpr int kSide = 16;
constexpr int kProducts = 4;

__global__ void multiply_matrices(int rounds) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, kSide, kSide, kSide, half, row_major> a;
  fragment<matrix_b, kSide, kSide, kSide, half, col_major> b;
  fragment<accumulator, kSide, kSide, kSide, float> sums[kProducts];
  // Zeros would draw less power than real data, and so allow a higher clock.
  for (int i = 0; i < a.num_elements; ++i) a.x[i] = __sinf(threadIdx.x * 17.0F + i);
  for (int i = 0; i < b.num_elements; ++i) b.x[i] = __cosf(threadIdx.x * 13.0F + i);
  for (int product = 0; product < kProducts; ++product) {
    for (int i = 0; i < sums[product].num_elements; ++i) sums[product].x[i] = product * kSide + i;
  }
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
    for (auto& sum : sums) mma_sync(sum, a, b, sum);
  }
  for (const auto& sum : sums) {
    for (int i = 0; i < sum.num_elements; ++i) {
      if (sum.x[i] == -1e30F) sink = 0;
    }
  }
}

}  // namespace

void occupy_one_thread(const Bench& bench, int cycles) {
  const int rounds =
      cycles / static_cast<int>(kUnrolled * kChains * bench.rates.arithmetic_latency);
  repeat<FloatStep, 1><<<1, 1, 0, bench.stream>>>(rounds, 1);
}

void measure_clock(Bench& bench) {
  // An idle GPU runs at a lower clock.
  watch_clock<<<bench.full_grid(), Bench::kThreads, 0, bench.stream>>>(200'000'000);
  require_cuda(cudaStreamSynchronize(bench.stream), "warm up");
  bench.rates.cycles_per_ns = 1 / bench.ns_for_each(2'000'000, [&](int cycles) {
    watch_clock<<<1, 1, 0, bench.stream>>>(cycles);
  });
}

void measure_arithmetic(Bench& bench) {
  GpuRates& rates = bench.rates;
  rates.float_lanes = lanes_for<FloatStep>(bench, 256);
  rates.integer_lanes = lanes_for<IntegerStep>(bench, 128);
  rates.multiply_lanes = lanes_for<MultiplyStep>(bench, 128);
  rates.double_lanes = lanes_for<DoubleStep>(bench, 64);
  rates.special_lanes = lanes_for<SpecialStep>(bench, 32);
  rates.arithmetic_latency = bench.cycles_for_each(1024, [&](int rounds) {
    repeat<FloatStep, 1><<<1, 1, 0, bench.stream>>>(rounds, 1);
  }) / (kUnrolled * kChains);

  const double cycles = bench.cycles_for_each(1024, [&](int rounds) {
    multiply_matrices<<<bench.full_grid(), Bench::kThreads, 0, bench.stream>>>(rounds);
  });
  rates.tensor_multiply_adds =
      rates.threads_per_sm / 32 * kProducts * kSide * kSide * kSide / cycles;
}

}  // namespace kernelcraft
