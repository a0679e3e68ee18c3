#include "harness/timing/stopwatch.hpp"

#include <algorithm>
#include <vector>

#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/timing/sampling.hpp"

namespace kernelcraft {

Stopwatch::Stopwatch() : cache_filler_(Memory::device, 2 * gpu().l2_bytes) {
  for (cudaEvent_t* event : {&start_, &stream_done_, &device_done_}) {
    require_cuda(cudaEventCreate(event), "create a timer");
  }
  calibrate();
}

void Stopwatch::calibrate() {
  std::vector<double> delays;
  for (int i = 0; i < 15; ++i) {
    const Reading reading =
        read([&] { kernels::read_all(cache_filler_.data(), cache_filler_.size()); });
    delays.push_back(reading.device_ms - reading.stream_ms);
  }
  wake_up_ms_ = summarize(delays).ms;
}

Stopwatch::~Stopwatch() {
  for (cudaEvent_t event : {start_, stream_done_, device_done_}) cudaEventDestroy(event);
}

Stopwatch::Reading Stopwatch::read(const std::function<void()>& work) {
  // Flushing by reading leaves clean lines. Dirty ones would be written back on the work's time.
  kernels::read_all(cache_filler_.data(), cache_filler_.size());
  require_cuda(cudaDeviceSynchronize(), "flush its cache");

  cudaStream_t stream = gpu().stream;
  require_cuda(cudaEventRecord(start_, stream), "start a timer");
  work();
  cudaEventRecord(stream_done_, stream);
  cudaDeviceSynchronize();
  cudaEventRecord(device_done_, stream);
  cudaEventSynchronize(device_done_);

  float stream_ms = 0;
  float device_ms = 0;
  cudaEventElapsedTime(&stream_ms, start_, stream_done_);
  cudaEventElapsedTime(&device_ms, start_, device_done_);
  return {stream_ms, device_ms};
}

double Stopwatch::time(const std::function<void()>& work) {
  // The first reading is the sharper one, but it misses work on other streams.
  const Reading reading = read(work);
  return std::max(reading.stream_ms, reading.device_ms - wake_up_ms_);
}

}  // namespace kernelcraft
