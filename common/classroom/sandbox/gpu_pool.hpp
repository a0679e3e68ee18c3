#pragma once

// Lends each GPU to one test at a time.

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "judge/course.hpp"

namespace kernelcraft {

class GpuPool {
 public:
  // Each is a value of CUDA_VISIBLE_DEVICES that selects one GPU.
  explicit GpuPool(std::vector<std::string> gpus) : all_(gpus), free_(std::move(gpus)) {}

  const std::vector<std::string>& all() const { return all_; }

  // Waits until one of `wanted` is free, and holds it while `use` runs.
  void borrow(const std::vector<std::string>& wanted,
              const std::function<void(const std::string& gpu)>& use);

 private:
  std::vector<std::string> all_;
  std::vector<std::string> free_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

// Those that CUDA_VISIBLE_DEVICES allows and on which a kernel runs.
std::vector<std::string> usable_gpus(const Course& course);

// Whether a kernel runs on it now, and it has at least this compute capability.
bool gpu_works(const Course& course, const std::string& gpu, int capability = 0);

}  // namespace kernelcraft
