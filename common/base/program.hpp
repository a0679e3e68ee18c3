#pragma once

#include <functional>
#include <string>

namespace kernelcraft {

// Runs a whole command, and returns its exit status. An error is shown, passed to `on_error`, and
// gives the status 2. Ctrl-C unwinds the work first, and then ends the process.
int run_as_program(const std::function<int()>& command,
                   const std::function<void(const std::string&)>& on_error = {});

}  // namespace kernelcraft
