#pragma once

// Sees for which GPU an answer compiles with NVRTC, by standing between the two.

#include <string>
#include <vector>

namespace kernelcraft {

struct NvrtcImage {
  std::string target;  // as the answer named it: "sm_90a", "compute_75"
  int capability = 0;
  bool is_cubin = false;

  bool runs_on(int gpu_capability) const;
};

// While it lives, code is really compiled for the GPU at hand, whatever target is named. So an
// answer that is told of a PretendedGpu can still load its code. Only one may live at a time.
class NvrtcWatch {
 public:
  NvrtcWatch();
  NvrtcWatch(const NvrtcWatch&) = delete;
  NvrtcWatch& operator=(const NvrtcWatch&) = delete;
  ~NvrtcWatch();

  // Those that were fetched, of programs for which a target was named.
  std::vector<NvrtcImage> images() const;
};

}  // namespace kernelcraft
