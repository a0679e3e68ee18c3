// profile-hunt: events between the stages, a warp for each row's peak, and blocks of a useful size.

#include <cuda_runtime.h>

#include <vector>

constexpr int kThreads = 256;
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

__global__ void calibrate_kernel(const float* raw, float* scaled, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) scaled[i] = calibrated(raw[i]);
}

// With a thread for each row, every lane of a load touched a sector of its own. Now the lanes of a
// warp read 32 neighbouring values of one row.
__global__ void peak_kernel(const float* scaled, float* peaks, int rows, int cols) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  if (row >= rows) return;
  float peak = 0;
  for (int col = lane; col < cols; col += kWarpSize) peak = fmaxf(peak, scaled[row * cols + col]);
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
    peak = fmaxf(peak, __shfl_down_sync(kAllLanes, peak, offset));
  }
  if (lane == 0) peaks[row] = peak;
}

__global__ void scale_kernel(float* scaled, const float* peaks, int count, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) scaled[i] /= peaks[i / cols];
}

int blocks_for(int items, int per_block) { return (items + per_block - 1) / per_block; }

std::vector<Stage> pipeline_for(Spectra s) {
  const int count = s.rows * s.cols;
  const Stage calibrate = [=](cudaStream_t stream) {
    calibrate_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(s.raw, s.scaled, count);
  };
  const Stage find_peaks = [=](cudaStream_t stream) {
    const int blocks = blocks_for(s.rows, kThreads / kWarpSize);
    peak_kernel<<<blocks, kThreads, 0, stream>>>(s.scaled, s.peaks, s.rows, s.cols);
  };
  const Stage scale = [=](cudaStream_t stream) {
    // Blocks of 32 threads ended faster than the GPU could start new ones.
    const int blocks = blocks_for(count, kThreads);
    scale_kernel<<<blocks, kThreads, 0, stream>>>(s.scaled, s.peaks, count, s.cols);
  };
  return {calibrate, find_peaks, scale};
}
