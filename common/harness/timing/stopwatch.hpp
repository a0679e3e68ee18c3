#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "harness/allocation.hpp"

namespace kernelcraft {

// Times work from its call until the whole device is idle, starting with a cold L2 cache.
class Stopwatch {
 public:
  Stopwatch();
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  // Measures its own delay again, which depends on what else the GPU is doing.
  void calibrate();

  // Milliseconds. Meaningless if the work faults, which the caller must then ask the runtime.
  double time(const std::function<void()>& work);

 private:
  struct Reading {
    double stream_ms;  // until the harness's stream ran dry
    double device_ms;  // until the host saw the whole device idle
  };
  Reading read(const std::function<void()>& work);

  Allocation cache_filler_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stream_done_ = nullptr;
  cudaEvent_t device_done_ = nullptr;
  double wake_up_ms_ = 0;  // how long the host takes to see that the device is idle
};

}  // namespace kernelcraft
