#include "nvenc_driver.hpp"

#include <dlfcn.h>
#include <ffnvcodec/dynlink_loader.h>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

NV_ENCODE_API_FUNCTION_LIST functions{};

// The library loads on GPUs without the engine too. Only opening a session tells.
std::optional<std::string> try_a_session() {
  NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS params{};
  params.version = NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS_VER;
  params.deviceType = NV_ENC_DEVICE_TYPE_CUDA;
  params.device = current_context();
  params.apiVersion = NVENCAPI_VERSION;
  void* session = nullptr;
  const NVENCSTATUS status = functions.nvEncOpenEncodeSessionEx(&params, &session);
  if (session != nullptr) functions.nvEncDestroyEncoder(session);

  if (status == NV_ENC_SUCCESS) return std::nullopt;
  if (status == NV_ENC_ERR_UNSUPPORTED_DEVICE || status == NV_ENC_ERR_NO_ENCODE_DEVICE) {
    return "this GPU has no NVENC engine";
  }
  return fmt::format("the driver opens no NVENC session (error {}). Others may be using them all",
                     static_cast<int>(status));
}

std::optional<std::string> load_driver() {
  if (is_simulated()) return "the simulator has no video engines";
  // The loader would print its own complaint about a missing library.
  if (dlopen("libnvidia-encode.so.1", RTLD_LAZY) == nullptr) {
    return fmt::format(
        "the driver's encoding library is missing ({}). In a container, add \"video\" to "
        "NVIDIA_DRIVER_CAPABILITIES",
        dlerror());
  }
  static NvencFunctions* library = nullptr;
  std::uint32_t version = 0;
  functions.version = NV_ENCODE_API_FUNCTION_LIST_VER;
  if (nvenc_load_functions(&library, nullptr) != 0 ||
      library->NvEncodeAPIGetMaxSupportedVersion(&version) != NV_ENC_SUCCESS ||
      version < (NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION) ||
      library->NvEncodeAPICreateInstance(&functions) != NV_ENC_SUCCESS) {
    return fmt::format("the driver does not offer version {}.{} of NVENC's API",
                       NVENCAPI_MAJOR_VERSION, NVENCAPI_MINOR_VERSION);
  }
  return try_a_session();
}

}  // namespace

CUcontext current_context() {
  require_cuda(cudaFree(nullptr), "be opened");
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* get = driver == nullptr ? nullptr : dlsym(driver, "cuCtxGetCurrent");
  CUcontext context = nullptr;
  if (get == nullptr ||
      reinterpret_cast<decltype(&cuCtxGetCurrent)>(get)(&context) != CUDA_SUCCESS) {
    throw CourseError("The driver does not name its CUDA context. Run ./course doctor.");
  }
  return context;
}

const std::optional<std::string>& why_no_nvenc() {
  static const std::optional<std::string> reason = load_driver();
  return reason;
}

const NV_ENCODE_API_FUNCTION_LIST& nvenc_driver() {
  if (why_no_nvenc()) throw CourseError(fmt::format("NVENC cannot be used: {}.", *why_no_nvenc()));
  return functions;
}

}  // namespace kernelcraft
