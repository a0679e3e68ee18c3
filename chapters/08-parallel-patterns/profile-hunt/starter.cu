// profile-hunt: the pipeline is right, but slow. First find out where its time goes.

#include <cuda_runtime.h>

#include <chrono>
#include <vector>

constexpr int kThreads = 256;

std::vector<float> time_stages(const std::vector<Stage>& stages, cudaStream_t stream) {
  // TODO: this measures how long the host takes to queue each stage. Measure how long the GPU takes
  // to run it. (About 14 lines, in place of these.)
  std::vector<float> times;
  for (const Stage& stage : stages) {
    const auto start = std::chrono::steady_clock::now();
    stage(stream);
    const auto end = std::chrono::steady_clock::now();
    times.push_back(std::chrono::duration<float, std::milli>(end - start).count());
  }
  return times;
}

// TODO: report.txt, beside the task page, shows what is wrong with two of the three stages. Fix
// those two. (About 10 lines.)

// What the sensor reads, from -1 to 1, is not proportional to the light. This undoes that.
__device__ float calibrated(float reading) {
  const float square = reading * reading;
  return 1.5F + reading * (1 + square * (0.125F + square * (0.0625F + square * 0.03125F)));
}

__global__ void calibrate_kernel(const float* raw, float* scaled, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) scaled[i] = calibrated(raw[i]);
}

__global__ void peak_kernel(const float* scaled, float* peaks, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float peak = 0;
  for (int col = 0; col < cols; ++col) peak = fmaxf(peak, scaled[row * cols + col]);
  peaks[row] = peak;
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
    const int blocks = blocks_for(s.rows, kThreads);
    peak_kernel<<<blocks, kThreads, 0, stream>>>(s.scaled, s.peaks, s.rows, s.cols);
  };
  const Stage scale = [=](cudaStream_t stream) {
    scale_kernel<<<blocks_for(count, 32), 32, 0, stream>>>(s.scaled, s.peaks, count, s.cols);
  };
  return {calibrate, find_peaks, scale};
}
