#include "harness/buffers/buffer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "harness/buffers/mismatches.hpp"
#include "harness/problem.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kGuardBytes = 32 << 10;  // more than one block of 1,024 threads can overrun
constexpr std::size_t kSmallBytes = 1 << 20;
constexpr std::size_t kStagingBytes = 16 << 20;
constexpr std::size_t kElementsPerRange = 1 << 14;

bool bare_buffers = false;

// Each buffer has its own NaN, or copying an input's guard onto an output's would go unseen.
std::uint32_t guard_word_for(std::size_t buffer_number) {
  return 0xFFD0005A + 0x00010101 * static_cast<std::uint32_t>(buffer_number % 32);
}

std::byte* pinned_staging() {
  static const Allocation staging(Memory::pinned, kStagingBytes);
  return staging.data();
}

}  // namespace

void use_bare_buffers() { bare_buffers = true; }

void fill_with_word(std::span<std::byte> bytes, std::uint32_t word) {
  const std::size_t whole = bytes.size() / sizeof word * sizeof word;
  for (std::size_t at = 0; at < whole; at += sizeof word) {
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  if (whole < bytes.size()) std::memcpy(&bytes[whole], &word, bytes.size() - whole);
}

Buffer::Buffer(Problem& problem, std::string name, Shape shape, std::size_t element_bytes,
               Memory memory)
    : name_(std::move(name)),
      shape_(shape),
      element_bytes_(element_bytes),
      guard_bytes_(bare_buffers ? 0 : kGuardBytes),
      is_huge_(counts_as_huge(problem, memory, bytes())),
      allocation_(memory, bytes() + 2 * guard_bytes_),
      guard_word_(guard_word_for(problem.buffers().size())) {
  const std::vector<std::byte> pattern = guard_pattern();
  allocation_.write(0, pattern);
  allocation_.write(guard_bytes_ + bytes(), pattern);
  if (memory != Memory::pageable) {
    mark_guard(allocation_.data(), guard_bytes_, name_);
    mark_guard(payload() + bytes(), guard_bytes_, name_);
  }
  if (is_huge_ && !is_simulated()) known_ = windows();
  describe();
  problem.adopt(*this);
}

void Buffer::describe() {
  if (memory() == Memory::pageable) return;
  describe_buffer(payload(), bytes(),
                  {.name = name_.c_str(),
                   .element_bytes = element_bytes_,
                   .row_elements = shape_.is_matrix ? shape_.pitch : 0,
                   .is_read_only = is_read_only_ ? 1 : 0,
                   .must_be_read_whole = must_be_read_whole_ ? 1 : 0,
                   .slots = slots_,
                   .compute = is_computed_ && is_sparse() ? compute_bytes : nullptr,
                   .context = this});
}

void Buffer::must_be_read_whole() {
  must_be_read_whole_ = true;
  describe();
}

void Buffer::hands_out(std::size_t slots) {
  slots_ = slots;
  describe();
}

void Buffer::declare_input() {
  is_read_only_ = true;
  if (is_sparse()) known_.emplace();  // the simulator itself refuses a store to it
  declare_computed();
}

void Buffer::declare_computed() {
  is_computed_ = true;
  describe();
}

bool Buffer::is_sparse() const { return is_huge_ && is_simulated() && can_be_sparse(); }

void Buffer::compute_bytes(void* buffer, std::size_t offset, std::size_t bytes, void* into) {
  const auto& self = *static_cast<const Buffer*>(buffer);
  const std::size_t size = self.element_bytes_;
  const Stretch elements{offset / size, (offset + bytes + size - 1) / size};
  static std::vector<std::byte> whole;
  whole.resize(std::max(whole.size(), elements.size() * size));
  self.compute(elements, whole.data());
  std::memcpy(into, &whole[offset % size], bytes);
}

bool Buffer::holds(const void* address) const {
  return std::less_equal<const void*>()(payload(), address) &&
         std::less<const void*>()(address, payload() + bytes());
}

bool Buffer::suits_kernels() const {
  return memory() != Memory::pageable && bytes() > kSmallBytes && !is_simulated();
}

void Buffer::write_from_host(const std::function<void(std::byte*)>& produce) {
  if (memory() == Memory::device) {
    std::vector<std::byte> content(bytes());
    produce(content.data());
    write(0, content);
  } else {
    allocation_.move_to_host();
    produce(payload());
  }
}

void Buffer::write(std::size_t offset, std::span<const std::byte> bytes) {
  allocation_.write(guard_bytes_ + offset, bytes);
}

void Buffer::require_whole() const {
  if (known_ && is_simulated()) throw OnlyPartlyKnown{};
}

void Buffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  allocation_.read(guard_bytes_ + offset, bytes);
}

void Buffer::inspect(const Inspector& inspector) const {
  const auto inspect_part = [&](const std::byte* part, std::size_t offset, std::size_t size) {
    const std::size_t first = offset / element_bytes_;
    parallel_ranges(size / element_bytes_, kElementsPerRange, [&](auto begin, auto end) {
      inspector(part + begin * element_bytes_, first + begin, first + end);
    });
  };
  if (memory() != Memory::device) {
    inspect_part(payload(), 0, bytes());
    return;
  }
  std::vector<std::byte> small(suits_kernels() ? 0 : std::min(bytes(), kStagingBytes));
  std::byte* staging = suits_kernels() ? pinned_staging() : small.data();
  const std::size_t step = kStagingBytes / element_bytes_ * element_bytes_;
  for (const Stretch stretch :
       known_.value_or(std::vector<Stretch>{{0, shape_.elements_with_padding()}})) {
    const std::size_t end = stretch.end * element_bytes_;
    for (std::size_t offset = stretch.begin * element_bytes_; offset < end; offset += step) {
      const std::size_t size = std::min(step, end - offset);
      allocation_.read(guard_bytes_ + offset, {staging, size});
      inspect_part(staging, offset, size);
    }
  }
}

Fault Buffer::compare_rows(const RowComparer& compare) const {
  std::mutex mutex;
  Mismatches all(shape());
  std::atomic<std::size_t> compared = 0;
  inspect([&](const std::byte* first, std::size_t begin, std::size_t end) {
    Mismatches wrong(shape());
    for (std::size_t row = begin / shape().pitch; row * shape().pitch < end; ++row) {
      const std::size_t row_start = row * shape().pitch;
      const std::size_t from = std::max(begin, row_start);
      const std::size_t to = std::min(end, row_start + shape().cols);
      if (from >= to) continue;
      compare(first + (from - begin) * element_bytes(), row, from - row_start, to - row_start,
              wrong);
      compared += to - from;
    }
    const std::scoped_lock lock(mutex);
    all.merge(wrong);
  });
  Fault fault = all.describe(name(), element_bytes(),
                             memory() == Memory::pageable || memory() == Memory::pinned, compared);
  // So few elements have no pattern to guess from.
  if (fault && (missed_ || is_thinly_sampled_))
    fault->erase(std::min(fault->find(kLikelyCause), fault->size()));
  if (fault) *fault += remark_on_sample();
  if (fault) session().last_mismatch = {*fault, all.cells().map(name())};
  return fault;
}

Fault Buffer::changed_at(std::size_t index) const {
  if (index >= shape_.elements_with_padding()) return std::nullopt;
  return fmt::format(
      "changed its input, first at {}.\nThe caller may need the input again. Keep intermediate "
      "values in registers, in shared memory or in the output.",
      shape_.element_name(name_, index));
}

std::vector<std::byte> Buffer::guard_pattern() const {
  std::vector<std::byte> pattern(guard_bytes_);
  fill_with_word(pattern, guard_word_);
  return pattern;
}

std::vector<std::size_t> Buffer::damaged_bytes(std::size_t guard_offset) const {
  const std::vector<std::byte> pattern = guard_pattern();
  std::vector<std::byte> found(guard_bytes_);
  allocation_.read(guard_offset, found);
  std::vector<std::size_t> damaged;
  for (std::size_t at = 0; at < guard_bytes_; ++at) {
    if (found[at] != pattern[at]) damaged.push_back(at);
  }
  return damaged;
}

Fault Buffer::stray_write() const {
  const std::size_t count = shape_.elements_with_padding();
  if (const auto after = damaged_bytes(guard_bytes_ + bytes()); !after.empty()) {
    return fmt::format(
        "wrote past the end of {0}, which has {1} elements: first at index {2}, last at {3}.\n"
        "A grid usually has more threads than there are elements. Each thread must test that its "
        "index is inside, with < and not <=.",
        name_, count, count + after.front() / element_bytes_,
        count + after.back() / element_bytes_);
  }
  if (const auto before = damaged_bytes(0); !before.empty()) {
    return fmt::format("wrote before the start of {}, at index -{}.\nAn index went below zero.",
                       name_, (guard_bytes_ - before.back() - 1) / element_bytes_ + 1);
  }
  return std::nullopt;
}

}  // namespace kernelcraft
