#include "harness/lifetime.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "harness/buffers/host_memory.hpp"
#include "harness/device/handles.hpp"
#include "harness/runtime_watch.hpp"

namespace kernelcraft {
namespace {

// The object, if it has come from operator new.
const void* new_object_of(const std::function<const void*()>& create) {
  HeapWatch heap;
  const void* object = create();
  return heap.made.contains(object) ? object : nullptr;
}

bool is_deleted_by(const std::function<void()>& destroy, const void* object) {
  HeapWatch heap;
  heap.awaited = object;
  destroy();
  return heap.is_deleted;
}

}  // namespace

Fault leak_of(const std::function<const void*()>& create, const std::function<void()>& work,
              const std::function<void()>& destroy) {
  const LiveHandles before = live_handles();
  const RuntimeWatch watch;
  const void* new_object = new_object_of(create);
  work();
  cudaDeviceSynchronize();
  const bool is_deleted = is_deleted_by(destroy, new_object);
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
  if (new_object != nullptr && !is_deleted) leaked.emplace_back("the object itself (delete)");
  if (leaked.empty()) return std::nullopt;
  return fmt::format("the results are right, but destroying the object leaks {}.",
                     join(leaked, " and "));
}

}  // namespace kernelcraft
