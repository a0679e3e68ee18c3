#pragma once

#include <string>
#include <vector>

#include "sim/report/report.hpp"

namespace sim {

/// The calls that a thread of the host is in. Taking one is cheap, and each question about it is
/// answered once. The runtime's lock must be held for those.
class HostStack {
 public:
  static HostStack of_this_thread();
  /// In a signal handler: the code that was interrupted.
  static HostStack of_fault(const void* context);
  /// For a call that is known by its return address alone. Null stands for an unknown place.
  static HostStack of_call(const void* return_address);

  /// The function of the runtime or the driver that the program called.
  std::string api_function() const;
  /// The innermost line that is the user's own, if the host code has debug information.
  Site line() const;
  /// Whether CUB or Thrust has made the call.
  bool is_from_library() const;
  /// Whether the innermost frame is in the C or the C++ library.
  bool ends_in_system() const;
  /// Whether the program does anything with what that function returns.
  bool reads_result() const;

  auto operator<=>(const HostStack&) const = default;

 private:
  /// The index of the innermost frame that is the program's.
  std::size_t first_caller() const;

  std::vector<const char*> frames_;  ///< Return addresses, from the innermost on.
};

/// From the context that a signal handler is given.
const u8* faulting_instruction(const void* context);

}  // namespace sim
