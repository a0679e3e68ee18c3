#pragma once

// A verdict on its way back from a host. Both ends have one version, so this is no stored format.

#include "base/json.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// Without the source's path and the commands that repeat it, which belong to this machine.
Json sent_result(const Result& result);
Result received_result(const Json& json);

}  // namespace kernelcraft
