#include "nvdec_driver.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

CuvidFunctions* driver = nullptr;

bool can_decode(Codec codec) {
  CUVIDDECODECAPS caps{};
  caps.eCodecType = cuvid_codec(codec);
  caps.eChromaFormat = cudaVideoChromaFormat_420;
  return driver->cuvidGetDecoderCaps != nullptr &&
         driver->cuvidGetDecoderCaps(&caps) == CUDA_SUCCESS && caps.bIsSupported != 0;
}

std::optional<std::string> load_driver() {
  if (is_simulated()) return "the simulator has no video engines";
  // The loader would print its own complaint about a missing library.
  if (dlopen("libnvcuvid.so.1", RTLD_LAZY) == nullptr) {
    return fmt::format(
        "the driver's video library is missing ({}). In a container, add \"video\" to "
        "NVIDIA_DRIVER_CAPABILITIES",
        dlerror());
  }
  if (cuvid_load_functions(&driver, nullptr) != 0) return "the driver's video library is too old";
  // NVDEC works in the current context, which this call creates.
  require_cuda(cudaFree(nullptr), "be opened");
  if (!can_decode(Codec::h264) || !can_decode(Codec::hevc)) {
    return "this GPU has no NVDEC engine for H.264 and HEVC";
  }
  return std::nullopt;
}

}  // namespace

const std::optional<std::string>& why_no_nvdec() {
  static const std::optional<std::string> reason = load_driver();
  return reason;
}

const CuvidFunctions& nvdec_driver() {
  if (why_no_nvdec()) throw CourseError(fmt::format("NVDEC cannot be used: {}.", *why_no_nvdec()));
  return *driver;
}

}  // namespace kernelcraft
