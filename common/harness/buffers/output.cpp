#include "harness/output.hpp"

#include <array>
#include <mutex>

#include "harness/buffers/kernels.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {

void PoisonedBuffer::refresh(std::uint64_t) {
  const bool has_padding = shape().pitch > shape().cols;
  if ((is_bare() && !has_padding) || is_sparse()) return;

  if (suits_kernels() && memory() != Memory::managed) {
    const std::size_t words = bytes() / sizeof kPoison;
    kernels::fill_words(payload(), words, kPoison);
    std::vector<std::byte> rest(bytes() % sizeof kPoison);
    fill_with_word(rest, kPoison);
    write(words * sizeof kPoison, rest);
  } else {
    write_from_host([&](std::byte* content) { fill_with_word({content, bytes()}, kPoison); });
  }
  if (memory() == Memory::device) mark_unwritten(payload(), bytes());
}

void PoisonedBuffer::restore(Stretch elements) {
  if (!is_sparse()) return;
  const std::size_t offset = elements.begin * element_bytes();
  const std::size_t phase = offset % sizeof kPoison;
  std::vector<std::byte> poison(phase + elements.size() * element_bytes());
  fill_with_word(poison, kPoison);
  write(offset, std::span(poison).subspan(phase));
}

Fault PoisonedBuffer::stray_write() const {
  if (Fault outside = Buffer::stray_write()) return outside;
  if (shape().pitch == shape().cols) return std::nullopt;

  std::array<std::byte, sizeof kPoison> poison{};
  fill_with_word(poison, kPoison);
  const std::size_t size = element_bytes();
  std::mutex mutex;
  std::size_t lowest = shape().elements_with_padding();
  inspect([&](const std::byte* first, std::size_t begin, std::size_t end) {
    for (std::size_t row = begin / shape().pitch; row * shape().pitch < end; ++row) {
      const std::size_t from = std::max(begin, row * shape().pitch + shape().cols);
      const std::size_t to = std::min(end, (row + 1) * shape().pitch);
      for (std::size_t at = from * size; at < to * size; ++at) {
        if (first[at - begin * size] == poison.at(at % poison.size())) continue;
        const std::scoped_lock lock(mutex);
        lowest = std::min(lowest, at / size);
        return;
      }
    }
  });
  if (lowest == shape().elements_with_padding()) return std::nullopt;
  return fmt::format(
      "wrote into the padding between rows, first at {}. A row has {} elements.\n"
      "Guard the column against the width, and step from row to row by the pitch.",
      shape().element_name(name(), lowest), shape().cols);
}

}  // namespace kernelcraft
