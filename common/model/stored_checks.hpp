#pragma once

// Checks as they are stored, in a class's results and in a learner's attempts. Fields may be added,
// but older files lack them.

#include <vector>

#include "base/json.hpp"
#include "model/check.hpp"

namespace kernelcraft {

inline constexpr std::size_t kLongestStoredText = 8 << 10;

Json speed_json(const Speed& speed);
Json checks_json(const std::vector<Check>& checks);

// These throw the library's exceptions or std::invalid_argument for a damaged value.
Speed speed_from(const Json& json);
std::vector<Check> checks_from(const Json& json);
Backend backend_from(const Json& name);
Status status_from(const Json& name);

}  // namespace kernelcraft
