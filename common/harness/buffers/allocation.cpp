#include "harness/allocation.hpp"

#include <algorithm>
#include <new>

#include <fmt/format.h>

#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"

namespace kernelcraft {
namespace {

constexpr std::align_val_t kAlignment{256};

}  // namespace

Allocation::Allocation(Memory memory, std::size_t bytes)
    : memory_(memory), size_(std::max<std::size_t>(bytes, 1)) {
  void* data = nullptr;
  cudaError_t status = cudaSuccess;
  if (memory == Memory::pageable) data = ::operator new(size_, kAlignment);
  if (memory == Memory::device) status = cudaMalloc(&data, size_);
  if (memory == Memory::pinned) status = cudaMallocHost(&data, size_);
  if (memory == Memory::managed) status = cudaMallocManaged(&data, size_, cudaMemAttachGlobal);
  require_cuda(status, fmt::format("allocate {} MiB", (size_ >> 20) + 1));
  data_ = static_cast<std::byte*>(data);
}

Allocation::~Allocation() {
  // Errors are ignored: after an answer's illegal access, every call fails.
  if (memory_ == Memory::pageable) ::operator delete(data_, kAlignment);
  if (memory_ == Memory::pinned) cudaFreeHost(data_);
  if (memory_ == Memory::device || memory_ == Memory::managed) cudaFree(data_);
}

void Allocation::write(std::size_t offset, std::span<const std::byte> bytes) {
  if (memory_ == Memory::device) {
    require_cuda(cudaMemcpy(data_ + offset, bytes.data(), bytes.size(), cudaMemcpyHostToDevice),
                 "receive a buffer");
  } else {
    std::ranges::copy(bytes, data_ + offset);
  }
}

void Allocation::read(std::size_t offset, std::span<std::byte> bytes) const {
  if (memory_ == Memory::device) {
    require_cuda(cudaMemcpy(bytes.data(), data_ + offset, bytes.size(), cudaMemcpyDeviceToHost),
                 "return a buffer");
  } else {
    std::copy_n(data_ + offset, bytes.size(), bytes.data());
  }
}

void Allocation::move_to_host() {
  if (memory_ != Memory::managed || !gpu().migrates_pages) return;
#if CUDART_VERSION >= 13000
  const cudaMemLocation host{cudaMemLocationTypeHost, 0};
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  const auto prefetch = [&] { return cudaMemPrefetchAsync(data_, size_, host, 0, gpu().stream); };
#else
  const int device = 0;
  const auto prefetch = [&] {
    return cudaMemPrefetchAsync(data_, size_, cudaCpuDeviceId, gpu().stream);
  };
#endif
  // Advice that one implementation gave would otherwise help or hinder the next.
  for (const cudaMemoryAdvise undo :
       {cudaMemAdviseUnsetReadMostly, cudaMemAdviseUnsetPreferredLocation,
        cudaMemAdviseUnsetAccessedBy}) {
    if (cudaMemAdvise(data_, size_, undo, device) != cudaSuccess) cudaGetLastError();
  }
  cudaError_t status = prefetch();
  if (status == cudaSuccess) status = cudaStreamSynchronize(gpu().stream);
  require_cuda(status, "move managed memory to the host");
}

}  // namespace kernelcraft
