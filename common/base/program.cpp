#include "base/program.hpp"

#include <csignal>

#include "base/cancel.hpp"
#include "base/terminal.hpp"

namespace kernelcraft {

int run_as_program(const std::function<int()>& command,
                   const std::function<void(const std::string&)>& on_error) {
  cancel_on_signals();
  int status = 2;
  try {
    status = command();
  } catch (const Cancelled&) {
    notify("Stopped.");
  } catch (const std::exception& error) {
    notify(error.what());
    if (on_error) on_error(error.what());
  }
  if (stop_signal() != 0) {
    // Dying of the signal tells a calling shell to stop too.
    std::signal(stop_signal(), SIG_DFL);
    std::raise(stop_signal());
  }
  return status;
}

}  // namespace kernelcraft
