#include "harness/lifetime.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "harness/device/handles.hpp"
#include "harness/runtime_watch.hpp"

namespace kernelcraft {

Fault leak_of(const std::function<void()>& whole_life) {
  const LiveHandles before = live_handles();
  const RuntimeWatch watch;
  whole_life();
  const LiveHandles after = live_handles();

  std::vector<std::string> leaked;
  if (!watch.log().unfreed.empty()) leaked.emplace_back("memory (cudaFree)");
  if (after.arrays > before.arrays) leaked.emplace_back("a CUDA array (cudaFreeArray)");
  if (after.textures > before.textures) {
    leaked.emplace_back("a texture object (cudaDestroyTextureObject)");
  }
  if (after.executable_graphs > before.executable_graphs) {
    leaked.emplace_back("an executable graph (cudaGraphExecDestroy)");
  }
  if (leaked.empty()) return std::nullopt;
  return fmt::format("the results are right, but destroying the object leaks {}.",
                     join(leaked, " and "));
}

}  // namespace kernelcraft
