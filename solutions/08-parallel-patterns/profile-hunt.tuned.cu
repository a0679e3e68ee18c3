// profile-hunt, tuned: one kernel keeps a row in registers, so each value crosses the memory bus
// twice in place of five times.

#include <cuda_runtime.h>

#include <vector>

constexpr int kThreads = 128;
constexpr int kWarpSize = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

std::vector<float> time_stages(const std::vector<Stage>& stages, cudaStream_t stream) {
  // A kernel is loaded when it is first launched, and that is no part of its time.
  for (const Stage& stage : stages) stage(stream);

  // One event ends a stage and starts the next. The host waits only once, for the last of them.
  std::vector<cudaEvent_t> marks(stages.size() + 1);
  for (cudaEvent_t& mark : marks) cudaEventCreate(&mark);
  cudaEventRecord(marks[0], stream);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages[i](stream);
    cudaEventRecord(marks[i + 1], stream);
  }
  cudaEventSynchronize(marks.back());

  std::vector<float> times(stages.size());
  for (std::size_t i = 0; i < stages.size(); ++i) {
    cudaEventElapsedTime(&times[i], marks[i], marks[i + 1]);
  }
  for (cudaEvent_t mark : marks) cudaEventDestroy(mark);
  return times;
}

// What the sensor reads, from -1 to 1, is not proportional to the light. This undoes that.
__device__ float calibrated(float reading) {
  const float square = reading * reading;
  return 1.5F + reading * (1 + square * (0.125F + square * (0.0625F + square * 0.03125F)));
}

// Every thread of the block gets the largest of all their values.
__device__ float block_max(float value) {
  __shared__ float of_warps[kThreads / kWarpSize];
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
    value = fmaxf(value, __shfl_down_sync(kAllLanes, value, offset));
  }
  if (threadIdx.x % kWarpSize == 0) of_warps[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  for (const float of_warp : of_warps) value = fmaxf(value, of_warp);
  return value;
}

// A block takes a row, and each thread holds up to `own` of its values.
template <int own>
__global__ void __launch_bounds__(kThreads) row_kernel(Spectra s) {
  const int first = blockIdx.x * s.cols;
  float values[own];
  // All loads come before the arithmetic, so that they are in flight together. A place past the end
  // of the row gets the lowest reading, which cannot raise the peak.
  for (int i = 0; i < own; ++i) {
    const int col = i * kThreads + threadIdx.x;
    values[i] = col < s.cols ? s.raw[first + col] : -1;
  }
  float peak = 0;
  for (float& value : values) {
    value = calibrated(value);
    peak = fmaxf(peak, value);
  }
  peak = block_max(peak);
  if (threadIdx.x == 0) s.peaks[blockIdx.x] = peak;
  for (int i = 0; i < own; ++i) {
    const int col = i * kThreads + threadIdx.x;
    if (col < s.cols) s.scaled[first + col] = values[i] / peak;
  }
}

std::vector<Stage> pipeline_for(Spectra s) {
  // Registers for the longest row would cost the shorter ones occupancy.
  const auto kernel = s.cols <= 8 * kThreads ? row_kernel<8> : row_kernel<32>;
  return {[=](cudaStream_t stream) { kernel<<<s.rows, kThreads, 0, stream>>>(s); }};
}
