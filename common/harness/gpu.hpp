#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <string>

namespace kernelcraft {

// The device that checks run on: the first that CUDA_VISIBLE_DEVICES leaves visible.
struct Gpu {
  std::string name;
  int capability = 0;  // 90 for 9.0
  int multiprocessors = 0;
  std::size_t l2_bytes = 0;
  std::size_t free_bytes = 0;
  bool migrates_pages = false;  // managed memory moves on demand, and can be prefetched
  cudaStream_t stream = nullptr;
  cudaStream_t other_stream = nullptr;  // shows an answer that remembers the stream of a call
};

// Why there is no GPU to check on, or nothing if there is one. Throws CourseError where a GPU
// is there but cannot be used.
const std::optional<std::string>& why_no_gpu();

// Only where why_no_gpu() is empty.
const Gpu& gpu();

}  // namespace kernelcraft
