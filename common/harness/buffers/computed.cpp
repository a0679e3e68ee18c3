#include "harness/computed.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/parallel.hpp"

namespace kernelcraft {

void ComputedBuffer::refresh(std::uint64_t key) {
  constexpr std::size_t kBatch = 1 << 22;
  key_ = key;
  const std::size_t count = is_sparse() ? 0 : shape().elements_with_padding();
  std::vector<std::byte> batch(std::min(count, kBatch) * element_bytes());
  for (std::size_t first = 0; first < count; first += kBatch) {
    const std::size_t size = std::min(kBatch, count - first);
    parallel_ranges(size, 1 << 16, [&](std::size_t begin, std::size_t end) {
      compute({first + begin, first + end}, &batch[begin * element_bytes()]);
    });
    write(first * element_bytes(), {batch.data(), size * element_bytes()});
  }
}

Fault ComputedBuffer::changed_input() const {
  if (!is_read_only()) return std::nullopt;
  std::mutex mutex;
  std::size_t lowest = shape().elements_with_padding();
  inspect([&](const std::byte* found, std::size_t begin, std::size_t end) {
    std::vector<std::byte> given((end - begin) * element_bytes());
    compute({begin, end}, given.data());
    const auto differing = std::mismatch(given.begin(), given.end(), found).first;
    const std::scoped_lock lock(mutex);
    if (differing == given.end()) return;
    lowest = std::min(lowest, begin + (differing - given.begin()) / element_bytes());
  });
  return changed_at(lowest);
}

}  // namespace kernelcraft
