#include "fence.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kFenceBytes = 1 << 20;
constexpr std::size_t kPageMultiple = 1 << 16;  // of the page size of any machine

// Pages for the input, between two fences.
class Enclosure {
 public:
  explicit Enclosure(std::size_t bytes) : inside_((bytes / kPageMultiple + 1) * kPageMultiple) {
    void* pages = mmap(nullptr, size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw CourseError("The test could not reserve memory for an input.");
    first_ = static_cast<std::uint8_t*>(pages);
  }
  Enclosure(const Enclosure&) = delete;
  Enclosure& operator=(const Enclosure&) = delete;
  ~Enclosure() { munmap(first_, size()); }

  Bytes place(Bytes bytes, bool at_end) {
    std::uint8_t* inside = first_ + kFenceBytes;
    std::uint8_t* copy = inside + (at_end ? inside_ - bytes.size() : 0);
    mprotect(inside, inside_, PROT_READ | PROT_WRITE);
    std::ranges::copy(bytes, copy);
    mprotect(inside, inside_, PROT_READ);
    return {copy, bytes.size()};
  }

  bool holds(const std::uint8_t* address) const {
    return std::less_equal()(first_, address) && std::less()(address, first_ + size());
  }

 private:
  std::size_t size() const { return inside_ + 2 * kFenceBytes; }

  std::size_t inside_;
  std::uint8_t* first_ = nullptr;
};

// While it lives, a forbidden access to the enclosure jumps to `escape`.
class Trap {
 public:
  static inline sigjmp_buf escape;
  static inline const std::uint8_t* volatile touched = nullptr;

  explicit Trap(const Enclosure& enclosure) {
    watched_ = &enclosure;
    SignalAction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &earlier_);
  }
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;
  ~Trap() { sigaction(SIGSEGV, &earlier_, nullptr); }

 private:
  using SignalAction = struct sigaction;

  static void on_signal(int, siginfo_t* info, void*) {
    touched = static_cast<const std::uint8_t*>(info->si_addr);
    if (watched_->holds(touched)) siglongjmp(escape, 1);
    // Any other fault happens again on return, and is then reported as the crash that it is.
    sigaction(SIGSEGV, &earlier_, nullptr);
  }

  static inline const Enclosure* watched_ = nullptr;
  static inline SignalAction earlier_{};
};

// The jump skips the answer's destructors. That leaks a little, in a run that has failed anyway.
Fault use_until_trapped(Bytes copy, const std::function<Fault(Bytes)>& use) {
  if (sigsetjmp(Trap::escape, 1) == 0) return use(copy);
  const std::ptrdiff_t index = Trap::touched - copy.data();
  if (index >= 0 && std::cmp_less(index, copy.size())) return "wrote to its input.";
  return fmt::format(
      "read outside its input, at index {} of {} bytes.\nCompare each position with the size "
      "before you read there: the data may stop anywhere.",
      index, copy.size());
}

}  // namespace

Fault between_fences(Bytes bytes, const std::function<Fault(Bytes)>& use) {
  Enclosure enclosure(bytes.size());
  const Trap trap(enclosure);
  for (const bool at_end : {true, false}) {
    if (Fault fault = use_until_trapped(enclosure.place(bytes, at_end), use)) return fault;
  }
  return std::nullopt;
}

}  // namespace kernelcraft
