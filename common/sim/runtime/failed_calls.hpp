// Keeps the calls and launches that failed, until the program has looked at their errors.
//
// It has if its code reads what the call returned, or reads the same error from cudaGetLastError or
// cudaPeekAtLastError. Clearing the error straight after a call says that the failure was expected.
// CUB and Thrust look after their own errors. Those of the program they only take by mistake.
#pragma once

#include <thread>
#include <utility>

#include "sim/runtime/api_error.hpp"
#include "sim/runtime/host_stack.hpp"

namespace sim {

class FailedCalls {
 public:
  explicit FailedCalls(Report& report) : report_(report) {}

  /// The API function that this thread is in fails.
  void add(const ApiError& error);
  /// This thread is in cudaGetLastError or cudaPeekAtLastError, which returns `code`.
  void note_asked(cudaError_t code);
  /// Any other API function returns.
  static void note_return();

  /// No more errors will be looked at, so those that are left become findings.
  void conclude();

  /// The line, the call and the reason of the latest failure with this code. Empty if none.
  std::string explain(cudaError_t code) const;
  void forget() { latest_.clear(); }

  /// Whether the report has changed in a way that a crash must not lose. Clears that.
  bool take_news() { return std::exchange(has_news_, false); }

 private:
  struct Caller {
    std::string function;
    SiteId site;
    bool reads_result;
    bool is_library;
    bool was_ever_excused = false;
  };
  struct Unread {
    Caller* caller;
    cudaError_t code;
    std::thread::id thread;
    Finding finding;
  };

  Caller& caller_at(const HostStack& stack, bool has_result);
  void update_report();

  Report& report_;
  std::map<HostStack, Caller> callers_;
  std::vector<Unread> unread_;
  std::map<cudaError_t, std::string> latest_;
  bool has_news_ = false;
};

}  // namespace sim
