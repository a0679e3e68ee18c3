#include "judge/run/transcript.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include <fmt/format.h>

#include "base/error.hpp"

namespace kernelcraft {
namespace {

std::string describe_crash(int signal) {
  const char* reason = "";
  if (signal == SIGSEGV || signal == SIGBUS) {
    reason =
        "\nHost code used an address that is not its own. The usual cause is reading or "
        "writing a device pointer outside a kernel.";
  } else if (signal == SIGFPE) {
    reason = "\nHost code divided an integer by zero. Can a size be 0?";
  } else if (signal == SIGABRT) {
    reason = "\nAn assert failed, abort() was called, or the heap was damaged.";
  } else if (signal == SIGILL || signal == SIGTRAP) {
    reason = "\nThe usual cause is a host function that ends without returning its value.";
  } else if (signal == SIGKILL) {
    reason = "\nThe system does that when memory runs out. Check the sizes that you allocate.";
  }
  return fmt::format("crashed ({}).{}", strsignal(signal), reason);
}

}  // namespace

Seconds Transcript::record(const Event& event) {
  switch (event.type) {
    case Event::Type::chosen:
      only_case_ = event.text;
      break;
    case Event::Type::planned:
      device_ = event.text;
      checks_ = event.checks;
      finished_ = 0;
      break;
    case Event::Type::no_gpu:
      why_no_gpu_ = event.text;
      break;
    case Event::Type::calling:
      running_shape_ = event.text;
      if (finished_ < checks_.size())
        history_.push_back({finished_, event.text, event.stands_alone});
      called_ = std::chrono::steady_clock::now();
      return call_limit_;
    case Event::Type::returned:
      if (running_shape_)
        calls_[*running_shape_].emplace_back(std::chrono::steady_clock::now() - called_);
      running_shape_.reset();
      break;
    case Event::Type::faulted:
      if (!history_.empty()) history_.back().is_faulty = true;
      break;
    case Event::Type::finished:
      if (finished_ < checks_.size() && !event.checks.empty())
        checks_[finished_++] = event.checks.front();
      break;
    case Event::Type::observed:
      observation_ = event.observation;
      break;
    case Event::Type::estimated:
      break;
    case Event::Type::leaked:
      leak_ = event.text;
      break;
    case Event::Type::broken:
      broken_ = event.text;
      break;
  }
  return kHarnessLimit;
}

std::vector<Seconds> Transcript::calls_on(const std::string& shape) const {
  return calls_.contains(shape) ? calls_.at(shape) : std::vector<Seconds>();
}

std::optional<std::pair<FailedCall, std::size_t>> Transcript::call_behind(
    const Check& failure) const {
  std::optional<std::size_t> last_own, last_own_faulty;
  for (std::size_t i = 0; i < history_.size(); ++i) {
    if (checks_[history_[i].check].name != failure.name) continue;
    last_own = i;
    const bool never_returned = running_shape_ && i + 1 == history_.size();
    if (history_[i].is_faulty || never_returned) last_own_faulty = i;
  }
  // A check that makes no calls sums up the others, and reports the first fault that they showed.
  const std::size_t first_faulty =
      std::ranges::find_if(history_, &Call::is_faulty) - history_.begin();
  const std::size_t index = last_own_faulty.value_or(last_own.value_or(first_faulty));
  if (index == history_.size()) return std::nullopt;

  const Call& call = history_[index];
  const Check& maker = checks_[call.check];
  const bool shows_it_alone =
      call.stands_alone && maker.kind == Kind::correctness && (last_own_faulty || !last_own);
  // The first check loads the answer, and is no test case.
  return {{{call.check == 0 ? "" : maker.name, call.shape, shows_it_alone}, index}};
}

std::string Transcript::cause_of(const Exit& exit) const {
  if (exit.timed_out) {
    return fmt::format(
        "{} {} s, and was stopped.\nLook for a loop that never ends (an index "
        "that wraps around, a flag that is never set), or for all the work landing on one thread.",
        kDidNotFinish, call_limit_.count());
  }
  if (exit.signal != 0) return describe_crash(exit.signal);
  return fmt::format("ended the whole program (exit status {}) instead of returning.", exit.code);
}

std::vector<Check> Transcript::conclude(const Exit& exit) const {
  if (broken_) throw CourseError(*broken_);
  if (checks_.empty()) {
    throw CourseError(fmt::format(
        "The exercise's test did not start ({}). Run ./course doctor.\n{}",
        exit.signal != 0 ? strsignal(exit.signal) : fmt::format("exit status {}", exit.code),
        exit.output));
  }
  std::vector<Check> checks = checks_;
  if (finished_ == checks.size()) return checks;

  const bool was_stopped = exit.timed_out || exit.signal == SIGKILL;
  if (was_stopped && !running_shape_) {
    throw CourseError(
        "The test was stopped while the answer was not running. The machine may be short of "
        "memory, or the GPU busy. This is not a verdict on the answer.");
  }
  for (std::size_t i = finished_; i < checks.size(); ++i) checks[i].message = kEarlierFailure;
  if (leak_) {
    checks.insert(checks.begin(), {Kind::safety, kFreesItsMemory, Status::failed, *leak_});
    return checks;
  }
  Check& cut_short = checks[finished_];
  cut_short.status = Status::failed;
  cut_short.message = running_shape_ ? fmt::format("With {}: {}", *running_shape_, cause_of(exit))
                                     : "After the answer returned, the test " + cause_of(exit) +
                                           "\nThe answer has probably overwritten host memory.";
  return checks;
}

}  // namespace kernelcraft
