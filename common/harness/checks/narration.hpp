#pragma once

#include "model/messages.hpp"

namespace kernelcraft {

// Under a debugger nobody collects a verdict, so the test itself says what it does and finds.
void narrate(const Event& event);

}  // namespace kernelcraft
