#pragma once

// The harness defines some of the CUDA runtime's functions itself, and passes each call on. A
// module finds these definitions first, so a test can see what an answer asks of the runtime.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace kernelcraft {

struct Tampering {
  // Launches report success, and do nothing.
  bool drop_launches = false;
  // This allocation, copy or launch, counted from 0, fails as the real one can.
  std::optional<std::size_t> failing_step{};
  // Events read their stream's clock, which moves only by RuntimeWatch::advance_clock.
  bool sets_clocks = false;
};

struct RuntimeLog {
  struct Step {
    std::string what;  // "cudaMalloc", "cudaMemcpy", "the kernel launch"
    int error = 0;     // the cudaError_t that it returns if it is made to fail
  };
  struct Download {
    const void* source = nullptr;
    std::size_t bytes = 0;
  };

  std::vector<Step> steps;  // every allocation, copy and launch, in order
  std::size_t launches = 0;
  std::vector<Download> downloads;
  std::map<const void*, std::size_t> unfreed;  // bytes by address
  std::size_t bad_frees = 0;
  std::set<const void*> undestroyed;  // streams and events
};

// Records the runtime calls made while it lives. Only one may live at a time.
class RuntimeWatch {
 public:
  explicit RuntimeWatch(Tampering tampering = {});
  RuntimeWatch(const RuntimeWatch&) = delete;
  RuntimeWatch& operator=(const RuntimeWatch&) = delete;
  ~RuntimeWatch();

  RuntimeLog log() const;
  void advance_clock(cudaStream_t stream, float milliseconds) const;
};

}  // namespace kernelcraft
