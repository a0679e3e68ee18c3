#include "harness/gpu.hpp"

#include <fmt/format.h>

#include "harness/cuda_errors.hpp"
#include "harness/session.hpp"

namespace kernelcraft {
namespace {

constexpr int kOldestCapability = 75;

cudaDeviceProp properties() {
  cudaDeviceProp device{};
  require_cuda(cudaGetDeviceProperties(&device, 0), "describe itself");
  return device;
}

int capability_of(const cudaDeviceProp& device) { return 10 * device.major + device.minor; }

std::optional<std::string> look_for_gpu() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorSystemDriverMismatch) {
    return "the NVIDIA driver's library does not match its kernel module, as after an update "
           "without a reboot";
  }
  if (status == cudaErrorCompatNotSupportedOnDevice) {
    return "the NVIDIA driver is too old, and CUDA's compatibility package does not serve this GPU";
  }
  if (driver == 0 || status == cudaErrorStubLibrary) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver || status == cudaErrorCallRequiresNewerDriver) {
    return fmt::format("the NVIDIA driver is too old: it runs CUDA {}.{}, and CUDA {} is in use",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice) return "the NVIDIA driver sees no GPU";
  require_cuda(status, "be found");

  const cudaDeviceProp device = properties();
  if (capability_of(device) < kOldestCapability) {
    return fmt::format("the {} has compute capability {}.{}, and the course needs 7.5", device.name,
                       device.major, device.minor);
  }
  if (const auto lack = shortfall(capability_of(device), session().plan.capability)) {
    if (!session().plan.has_newer_feature) return fmt::format("the {} {}", device.name, *lack);
    return fmt::format("the {} has compute capability {}, which is too old for this answer",
                       device.name, text_of({capability_of(device)}));
  }
  return std::nullopt;
}

Gpu open_gpu() {
  const cudaDeviceProp device = properties();
  Gpu opened{.name = device.name,
             .capability = capability_of(device),
             .multiprocessors = device.multiProcessorCount,
             .l2_bytes = static_cast<std::size_t>(device.l2CacheSize),
             .migrates_pages = device.concurrentManagedAccess != 0};
  // A test's stream does not wait for the default one, so nothing hides work that is left there. A
  // demo mixes the two itself.
  const bool is_test = !session().plan.token.empty();
  for (cudaStream_t* stream : {&opened.stream, &opened.other_stream}) {
    require_cuda(
        cudaStreamCreateWithFlags(stream, is_test ? cudaStreamNonBlocking : cudaStreamDefault),
        "be opened");
  }
  std::size_t total_bytes = 0;
  require_cuda(cudaMemGetInfo(&opened.free_bytes, &total_bytes), "report its memory");
  return opened;
}

}  // namespace

const std::optional<std::string>& why_no_gpu() {
  static const std::optional<std::string> reason = look_for_gpu();
  return reason;
}

const Gpu& gpu() {
  static const Gpu opened = open_gpu();
  return opened;
}

}  // namespace kernelcraft
