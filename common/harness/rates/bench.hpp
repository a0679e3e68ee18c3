#pragma once

// The microbenchmarks behind a GPU's model. Each keeps one part of the GPU busy, or waits for it,
// and does as little else as it can.

#include <cuda_runtime_api.h>

#include <functional>

#include "model/gpu_rates.hpp"

namespace kernelcraft {

struct Bench {
  using Work = std::function<void()>;

  // What one more of something takes. `work` is timed for so many and for twice as many, so that
  // the launch and the filling of caches drop out.
  double ns_for_each(int count, const std::function<void(int)>& work) const {
    const double shorter = ns_of([&] { work(count); });
    return (ns_of([&] { work(2 * count); }) - shorter) / count;
  }
  double cycles_for_each(int count, const std::function<void(int)>& work) const {
    return ns_for_each(count, work) * rates.cycles_per_ns;
  }

  // As many blocks as the GPU can hold at once, and the threads of them that one SM has.
  static constexpr int kThreads = 256;
  int full_grid() const {
    return static_cast<int>(rates.multiprocessors * rates.threads_per_sm) / kThreads;
  }

  std::function<double(const Work&)> ns_of;
  cudaStream_t stream;
  GpuRates rates;  // as far as they are known
};

// In this order.
void measure_clock(Bench& bench);
void measure_arithmetic(Bench& bench);
void measure_warpgroups(Bench& bench);
void measure_storage_of_sm(Bench& bench);
void measure_global_memory(Bench& bench);
void measure_launches(Bench& bench);

// Keeps one thread busy for about so many cycles.
void occupy_one_thread(const Bench& bench, int cycles);

}  // namespace kernelcraft
