// Two events for each stage, an average over several rounds, and two stages that are fused.

#include <cuda_runtime.h>

#include <vector>

std::vector<float> time_stages(const std::vector<Stage>& stages, cudaStream_t stream) {
  constexpr int kRounds = 3;
  cudaEvent_t start, end;
  cudaEventCreateWithFlags(&start, cudaEventDefault);
  cudaEventCreateWithFlags(&end, cudaEventBlockingSync);
  std::vector<float> times(stages.size());
  for (int round = -1; round < kRounds; ++round) {
    for (std::size_t i = 0; i < stages.size(); ++i) {
      cudaEventRecordWithFlags(start, stream, cudaEventRecordDefault);
      stages[i](stream);
      cudaEventRecord(end, stream);
      cudaStreamSynchronize(stream);
      float ms = 0;
      cudaEventElapsedTime(&ms, start, end);
      if (round >= 0) times[i] += ms / kRounds;
    }
  }
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return times;
}

__device__ float calibrated(float x) {
  return 1.5F + x + x * x * x / 8 + x * x * x * x * x / 16 + x * x * x * x * x * x * x / 32;
}

// The calibration rises with the reading, so the peak is that of the highest one.
__global__ void peak_kernel(Spectra s) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= s.rows) return;
  float highest = -1;
  for (int col = threadIdx.x; col < s.cols; col += 32) {
    highest = fmaxf(highest, s.raw[row * s.cols + col]);
  }
  for (int step = 1; step < 32; step *= 2) {
    highest = fmaxf(highest, __shfl_xor_sync(~0U, highest, step));
  }
  if (threadIdx.x == 0) s.peaks[row] = calibrated(highest);
}

__global__ void scale_kernel(Spectra s) {
  const float factor = 1 / s.peaks[blockIdx.x];
  for (int col = threadIdx.x; col < s.cols; col += blockDim.x) {
    const int i = blockIdx.x * s.cols + col;
    s.scaled[i] = calibrated(s.raw[i]) * factor;
  }
}

std::vector<Stage> pipeline_for(Spectra s) {
  return {
      [=](cudaStream_t stream) { peak_kernel<<<(s.rows + 3) / 4, dim3(32, 4), 0, stream>>>(s); },
      [=](cudaStream_t stream) { scale_kernel<<<s.rows, 128, 0, stream>>>(s); }};
}
