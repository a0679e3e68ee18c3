#include "harness/timing/ceilings.hpp"

#include <algorithm>

#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/sizes.hpp"

namespace kernelcraft {
namespace {

// `work` returns how much it did.
double best_rate(Stopwatch& stopwatch, const std::function<double()>& work) {
  double best = 0;
  for (int i = 0; i < 5; ++i) {
    double amount = 0;
    const double ms = stopwatch.time([&] { amount = work(); });
    require_cuda(cudaGetLastError(), "measure its ceiling");
    best = std::max(best, amount / ms * 1e3);
  }
  return best;
}

double enqueue_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu().stream);
  return static_cast<double>(bytes);
}

// Reading alone is faster than copying on some GPUs, and slower on others.
double memory_ceiling(Stopwatch& stopwatch) {
  const std::size_t half = streaming_items(2);
  const Allocation memory(Memory::device, 2 * half);
  std::byte* data = memory.data();
  kernels::generate(data, memory.size() / 4, {Element::word, any_bits()});
  const auto read = [&] {
    kernels::read_all(data, memory.size());
    return static_cast<double>(memory.size());
  };
  return std::max(best_rate(stopwatch, read),
                  best_rate(stopwatch, [&] { return 2 * enqueue_copy(data + half, data, half); }));
}

double link_ceiling(Stopwatch& stopwatch) {
  constexpr std::size_t kBytes = 32 << 20;
  const Allocation host(Memory::pinned, kBytes);
  const Allocation device(Memory::device, kBytes);
  return best_rate(stopwatch, [&] { return enqueue_copy(device.data(), host.data(), kBytes); });
}

}  // namespace

double measure_ceiling(Work::Kind kind, Stopwatch& stopwatch) {
  if (kind == Work::Kind::bytes) return memory_ceiling(stopwatch);
  if (kind == Work::Kind::link_bytes) return link_ceiling(stopwatch);
  if (kind == Work::Kind::flops) {
    return best_rate(stopwatch, [] { return kernels::multiply_add(gpu().multiprocessors); });
  }
  return 0;
}

std::optional<Throughput> throughput_of(const Work& work, double ms, double ceiling) {
  if (work.kind == Work::Kind::unstated) return std::nullopt;
  return Throughput{work.amount / ms * 1e3 / 1e9, ceiling / 1e9,
                    work.kind == Work::Kind::flops ? "GFLOP/s" : "GB/s"};
}

std::optional<Roofline> roofline_of(const Work& work, const Throughput& throughput) {
  if (work.other_amount == 0) return std::nullopt;
  Stopwatch stopwatch;
  if (work.kind == Work::Kind::bytes) {
    return Roofline{work.amount, work.other_amount, throughput.ceiling,
                    measure_ceiling(Work::Kind::flops, stopwatch) / 1e9};
  }
  return Roofline{work.other_amount, work.amount,
                  measure_ceiling(Work::Kind::bytes, stopwatch) / 1e9, throughput.ceiling};
}

bool is_implausible(const Throughput& throughput) {
  return throughput.rate > 1.25 * throughput.ceiling;
}

}  // namespace kernelcraft
