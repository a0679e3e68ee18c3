#include "harness/cuda_errors.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/pretended_gpu.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

std::string_view usual_reason(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
      return "A kernel used an address far outside its buffers. Look for a missing bounds guard, "
             "an index that overflows, or a host pointer passed to a kernel.";
    case cudaErrorMisalignedAddress:
      return "A value must lie at a multiple of its own size: a float4, say, at a multiple of 16 "
             "bytes. Rows of an odd length do not start at such addresses.";
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidValue:
      return "A launch or a runtime call was given a value that it cannot take. A launch needs at "
             "least one block, so return early when there is no work, and see that the number of "
             "blocks does not overflow an int. A block has at most 1,024 "
             "threads, and a grid at most 65,535 blocks in y and in z. Between <<< and >>> the "
             "number of blocks comes first. More than 48 KiB of shared memory must be asked for "
             "with cudaFuncSetAttribute. A copy takes its destination first, and its direction "
             "must fit its pointers.";
    case cudaErrorLaunchOutOfResources:
      return "The block needs more registers than an SM has. Use fewer threads per block.";
    case cudaErrorMemoryAllocation:
      return "The answer asked for more memory than is free. Check sizes, and free what you "
             "allocate.";
    case cudaErrorAssert:
      return "An assert in a kernel failed.";
    case cudaErrorLaunchTimeout:
      return "A kernel ran so long that the display driver stopped it. Look for an endless loop.";
    default:
      return "";
  }
}

// These say nothing about the code that happened to be running.
bool is_machine_error(cudaError_t status) {
  return status == cudaErrorECCUncorrectable || status == cudaErrorDevicesUnavailable ||
         status == cudaErrorNvlinkUncorrectable || status == cudaErrorNoKernelImageForDevice ||
         status == cudaErrorUnsupportedPtxVersion;
}

}  // namespace

void require_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  throw CourseError(fmt::format(
      "The GPU could not {}: {} ({}). This is not a verdict on the answer. {}", action,
      cudaGetErrorString(status), cudaGetErrorName(status),
      status == cudaErrorMemoryAllocation ? "Close other programs that use the GPU, and try again."
                                          : "Run ./course doctor."));
}

std::string explain_answer_error(cudaError_t status) {
  if (is_machine_error(status)) require_cuda(status, "run the answer");
  // The simulator knows which call it was and why. A GPU gives only the code.
  const std::string known = status == cudaErrorInvalidValue && !pretended_refusal().empty()
                                ? pretended_refusal()
                                : simulated_failure(status);
  const std::string_view reason = known.empty() ? usual_reason(status) : known;
  return fmt::format("CUDA reports {} ({}).{}{}", cudaGetErrorName(status),
                     cudaGetErrorString(status), reason.empty() ? "" : "\n", reason);
}

}  // namespace kernelcraft
