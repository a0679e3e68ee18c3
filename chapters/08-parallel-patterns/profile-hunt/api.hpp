#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

// One step of a pipeline. Calling it queues that step's work in the stream.
using Stage = std::function<void(cudaStream_t)>;

// Runs the stages in order, and returns the milliseconds that the GPU spends on each.
std::vector<float> time_stages(const std::vector<Stage>& stages, cudaStream_t stream);

// Each row is one spectrum. All arrays are in device memory.
struct Spectra {
  const float* raw;  // [rows][cols]
  float* scaled;     // [rows][cols]
  float* peaks;      // [rows]
  int rows;
  int cols;
};

// The stages that calibrate the readings, find the peak of each row, and scale the row by it.
std::vector<Stage> pipeline_for(Spectra spectra);
