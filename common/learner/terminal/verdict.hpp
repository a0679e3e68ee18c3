#pragma once

#include <string>

#include "learner/terminal/style.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// The mark, the kind and the name, without a newline.
std::string render_check_line(const Check& check, const Style& style);

// A result as a learner reads it on a terminal.
std::string render_verdict(const Result& result, const Style& style);

}  // namespace kernelcraft
