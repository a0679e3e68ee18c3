#include "base/cancel.hpp"

#include <atomic>
#include <csignal>

namespace kernelcraft {
namespace {

using SignalAction = struct sigaction;

std::atomic<int> received_signal = 0;
thread_local std::function<bool()> cancel_condition;

}  // namespace

void cancel_on_signals() {
  SignalAction action{};
  action.sa_handler = [](int signal) { received_signal = signal; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    SignalAction previous{};
    sigaction(signal, nullptr, &previous);
    if (previous.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // respect nohup
  }
}

int stop_signal() { return received_signal; }

CancelWhen::CancelWhen(std::function<bool()> condition) { cancel_condition = std::move(condition); }

CancelWhen::~CancelWhen() { cancel_condition = nullptr; }

void throw_if_cancelled() {
  if (stop_signal() != 0 || (cancel_condition && cancel_condition())) throw Cancelled();
}

}  // namespace kernelcraft
