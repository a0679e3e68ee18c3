#pragma once

#include <exception>
#include <functional>

namespace kernelcraft {

// Unwinds abandoned work, so that children are killed and temporary files removed.
class Cancelled : public std::exception {};

// From now on Ctrl-C, SIGTERM and SIGHUP cancel the work instead of ending the process at once.
void cancel_on_signals();

// The signal that asked us to stop, or 0.
int stop_signal();

// While this lives, work on the same thread is also cancelled once `condition` holds.
class CancelWhen {
 public:
  explicit CancelWhen(std::function<bool()> condition);
  CancelWhen(const CancelWhen&) = delete;
  CancelWhen& operator=(const CancelWhen&) = delete;
  ~CancelWhen();
};

void throw_if_cancelled();

}  // namespace kernelcraft
