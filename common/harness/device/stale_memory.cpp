#include "harness/device/stale_memory.hpp"

#include "harness/device/interposing.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

constexpr int kStaleMemoryByte = 0x7b;

bool needs_stale_bytes(cudaError_t status, std::size_t bytes) {
  return status == cudaSuccess && bytes > 0 && !is_simulated() && session().is_in_large_case &&
         session().is_in_trial;
}

}  // namespace

cudaError_t make_stale(cudaError_t status, void* const* memory, std::size_t bytes) {
  if (!needs_stale_bytes(status, bytes)) return status;
  // A stream of its own waits for none of the answer's work.
  cudaStream_t stream = nullptr;
  if (REAL(cudaStreamCreateWithFlags)(&stream, cudaStreamNonBlocking) != cudaSuccess) return status;
  cudaMemsetAsync(*memory, kStaleMemoryByte, bytes, stream);
  cudaStreamSynchronize(stream);
  REAL(cudaStreamDestroy)(stream);
  return status;
}

cudaError_t make_stale(cudaError_t status, void* const* memory, std::size_t bytes,
                       cudaStream_t stream) {
  if (!needs_stale_bytes(status, bytes)) return status;
  // A fill must not become a node of the answer's graph.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
      capture == cudaStreamCaptureStatusNone)
    cudaMemsetAsync(*memory, kStaleMemoryByte, bytes, stream);
  return status;
}

}  // namespace kernelcraft
