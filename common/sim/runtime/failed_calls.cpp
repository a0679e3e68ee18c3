#include "sim/runtime/failed_calls.hpp"

#include <algorithm>

#include "sim/machine/model.hpp"
#include "sim/runtime/driver.hpp"

namespace sim {
namespace {

constexpr std::size_t kMostUnread = 100;

constexpr const char* kLaunchCure =
    "The kernel did not run. Check what cudaGetLastError() returns after each launch, since "
    "cudaDeviceSynchronize() does not report one that was refused.";

// Of this thread: how many API functions have returned since one failed, and who called that one.
thread_local u64 returns_since_failure = 0;
thread_local const void* last_failed_caller = nullptr;

const char* spelling_of(cudaError_t code, const std::string& function) {
  const char* name = error_name(code);
  if (function.starts_with("cu") && !function.starts_with("cuda"))
    cuGetErrorName(driver_error(code), &name);
  return name;
}

}  // namespace

FailedCalls::Caller& FailedCalls::caller_at(const HostStack& stack, bool has_result) {
  if (!callers_.contains(stack)) {
    callers_.emplace(stack, Caller{stack.api_function(), report_.site_id(stack.line()),
                                   has_result && stack.reads_result(), stack.is_from_library()});
    has_news_ = true;
  }
  return callers_.at(stack);
}

void FailedCalls::add(const ApiError& error) {
  // A launch with <<<...>>> returns nothing.
  const bool has_result = error.launched_from == nullptr;
  Caller& caller =
      caller_at(has_result ? HostStack::of_this_thread() : HostStack::of_call(error.launched_from),
                has_result);
  returns_since_failure = 0;
  last_failed_caller = has_result ? &caller : nullptr;

  const std::string failure = text(error.subject.empty() ? caller.function : error.subject,
                                   " failed with ", spelling_of(error.code, caller.function));
  const std::string reason = error.reason.empty()
                                 ? text("That means \"", error_description(error.code), "\".")
                                 : error.reason;
  report_.last_failure = {caller.site, text(failure, ". ", reason)};
  latest_[error.code] = text(caller.site == 0 ? "" : report_.describe(caller.site) + ": ",
                             report_.last_failure->message);

  const bool is_known = std::ranges::any_of(unread_, [&](const Unread& each) {
    return each.caller == &caller && each.code == error.code;
  });
  if (caller.reads_result || caller.is_library || is_known || unread_.size() >= kMostUnread) return;
  unread_.push_back({&caller,
                     error.code,
                     std::this_thread::get_id(),
                     {FindingKind::UncheckedError,
                      text(failure, ", and the program never looked at the error. ", reason),
                      {.site = caller.site, .kernel = ""},
                      {},
                      has_result ? "" : kLaunchCure}});
  update_report();
}

void FailedCalls::note_return() { ++returns_since_failure; }

void FailedCalls::note_asked(cudaError_t code) {
  const auto is_meant = [&](const Unread& each) {
    return each.code == code && each.thread == std::this_thread::get_id();
  };
  if (std::ranges::none_of(unread_, is_meant)) return;
  const Caller& asker = caller_at(HostStack::of_this_thread(), true);
  if (asker.is_library) return;
  std::erase_if(unread_, [&](const Unread& each) {
    const bool was_expected = each.caller == last_failed_caller && returns_since_failure == 1;
    if (!is_meant(each) || !(asker.reads_result || was_expected)) return false;
    // Writing the report at each failure in a loop would take longer than the loop.
    has_news_ |= !std::exchange(each.caller->was_ever_excused, true);
    return true;
  });
  update_report();
}

void FailedCalls::update_report() {
  std::vector<Finding> findings;
  findings.reserve(unread_.size());
  for (const Unread& each : unread_) findings.push_back(each.finding);
  report_.set_provisional(std::move(findings));
}

void FailedCalls::conclude() {
  unread_.clear();
  report_.confirm_provisional();
}

std::string FailedCalls::explain(cudaError_t code) const {
  return latest_.contains(code) ? latest_.at(code) : "";
}

}  // namespace sim
