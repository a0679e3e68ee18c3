#include "harness/given.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"

namespace kernelcraft {

ChosenBuffer::ChosenBuffer(Problem& problem, std::string name, Shape shape,
                           std::size_t element_bytes, Memory memory)
    : Buffer(problem, std::move(name), shape, element_bytes, memory),
      chosen_(memory == Memory::device ? Memory::device : Memory::pageable, bytes()) {
  if (memory == Memory::device) {
    require_cuda(cudaMemset(chosen_.data(), 0, bytes()), "clear a buffer");
  } else {
    std::memset(chosen_.data(), 0, bytes());
  }
}

void ChosenBuffer::refresh(std::uint64_t) {
  if (memory() == Memory::device) {
    require_cuda(cudaMemcpy(payload(), chosen_.data(), bytes(), cudaMemcpyDeviceToDevice),
                 "restore a buffer");
  } else {
    write_from_host([&](std::byte* content) { read_chosen({content, bytes()}); });
  }
}

void ChosenBuffer::choose(std::span<const std::byte> content) {
  if (content.size() != bytes()) {
    throw CourseError(fmt::format("The test gives {} elements to {}, which has {}.",
                                  content.size() / element_bytes(), name(),
                                  shape().elements_with_padding()));
  }
  chosen_.write(0, content);
  refresh(0);
}

void ChosenBuffer::choose_on_device(const std::function<void(std::byte*)>& launch) {
  if (memory() != Memory::device) {
    throw CourseError(fmt::format("The test fills {} by a kernel, but it is host memory.", name()));
  }
  launch(chosen_.data());
  require_cuda(cudaGetLastError(), "fill " + name());
  refresh(0);
}

Fault ChosenBuffer::first_change() const {
  const std::size_t size = element_bytes();
  std::size_t lowest = shape().elements_with_padding();
  if (suits_kernels() && memory() == Memory::device) {
    return changed_at(kernels::first_difference(payload(), chosen_.data(), bytes()) / size);
  }
  std::vector<std::byte> chosen(bytes());
  read_chosen(chosen);
  std::mutex mutex;
  inspect([&](const std::byte* first, std::size_t begin, std::size_t end) {
    const std::byte* last = first + (end - begin) * size;
    const std::byte* differing = std::mismatch(first, last, &chosen[begin * size]).first;
    const std::scoped_lock lock(mutex);
    if (differing != last) lowest = std::min(lowest, begin + (differing - first) / size);
  });
  return changed_at(lowest);
}

}  // namespace kernelcraft
