#include "early_launches.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/device/interposing.hpp"
#include "harness/session.hpp"

namespace {

// Kernels are registered before main() starts, so this cannot be a global.
std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

std::set<const void*> early_kernels;

// The module holds its PTX as text, once for each target. A function that is called may wait too.
bool may_wait(std::string_view module, const std::string& kernel) {
  const std::string start = ".entry " + kernel + "(";
  for (std::size_t at = module.find(start); at != std::string_view::npos;
       at = module.find(start, at + 1)) {
    const std::string_view body =
        module.substr(at, std::min(module.find(".entry ", at + 1), module.find('\0', at)) - at);
    if (kernelcraft::contains(body, "griddepcontrol.wait") ||
        kernelcraft::contains(body, "call.uni"))
      return true;
  }
  return !kernelcraft::contains(module, start);
}

}  // namespace

kernelcraft::Fault kernelcraft::early_launch_without_wait(const std::function<void()>& work) {
  early_kernels.clear();
  work();
  const std::string module = read_file(session().plan.answer);
  for (const void* kernel : early_kernels) {
    cudaFuncAttributes image{};  // before 9.0 there is no such wait, and no early start
    if (cudaFuncGetAttributes(&image, kernel) != cudaSuccess || image.ptxVersion < 90) continue;
    if (may_wait(module, kernel_names()[kernel])) continue;
    return fmt::format(
        "The kernel {} may start before the one ahead of it has ended, but never waits for "
        "it.\nCall "
        "cudaGridDependencySynchronize() before it uses what other kernels use.",
        kernel_names()[kernel]);
  }
  return std::nullopt;
}

// As in the harness's RuntimeWatch, an answer finds these definitions before the runtime's own.
extern "C" {

// NOLINTNEXTLINE(bugprone-reserved-identifier): nvcc's code calls it by this name
void __cudaRegisterFunction(void** fatbin, const char* kernel, char* device_function,
                            const char* name, int thread_limit, uint3* thread, uint3* block,
                            dim3* block_size, dim3* grid_size, int* warp_size) {
  kernel_names()[kernel] = name;
  REAL(__cudaRegisterFunction)(fatbin, kernel, device_function, name, thread_limit, thread, block,
                               block_size, grid_size, warp_size);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
        attribute.val.programmaticStreamSerializationAllowed != 0) {
      early_kernels.insert(kernel);
    }
  }
  return REAL(cudaLaunchKernelExC)(config, kernel, arguments);
}

}  // extern "C"
