#pragma once

#include <string>

#include "learner/terminal/style.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// A check's name says what is wanted, and after a failure that alone would read like praise.
std::string name_as_shown(const Check& check);

// The mark, the kind and the name, without a newline.
std::string render_check_line(const Check& check, const Style& style);

// The parts of a verdict. The checks are followed by what the answer printed.
std::string render_why_simulated(const Result& result);
std::string render_checks(const Result& result, const Style& style);
std::string render_conclusion(const Result& result, const Style& style);

// A result as a learner reads it on a terminal.
std::string render_verdict(const Result& result, const Style& style);

}  // namespace kernelcraft
