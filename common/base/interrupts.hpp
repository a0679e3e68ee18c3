#pragma once

#include <csignal>

namespace kernelcraft {

// While one exists, Ctrl-C does nothing but end a system call that waits. A child would inherit an
// ignored signal, but does not inherit this.
class HarmlessInterrupts {
 public:
  HarmlessInterrupts() {
    SignalAction action{};
    action.sa_handler = [](int) {};
    sigaction(SIGINT, &action, &before_);
  }
  ~HarmlessInterrupts() { sigaction(SIGINT, &before_, nullptr); }
  HarmlessInterrupts(const HarmlessInterrupts&) = delete;
  HarmlessInterrupts& operator=(const HarmlessInterrupts&) = delete;

 private:
  using SignalAction = struct sigaction;
  SignalAction before_{};
};

}  // namespace kernelcraft
