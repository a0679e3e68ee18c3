#pragma once

// A programmatic dependent launch lets a kernel start before the one ahead of it has ended. The
// simulator never starts one early, and a GPU only sometimes, so results cannot show a missing
// wait.

#include <functional>

#include "harness/fault.hpp"

namespace kernelcraft {

// Names a kernel of the answer that `work` allows to start early, and that has no wait.
Fault early_launch_without_wait(const std::function<void()>& work);

}  // namespace kernelcraft
