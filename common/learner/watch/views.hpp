#pragma once

// What watch mode shows, as text.

#include <string>
#include <string_view>

#include "learner/terminal/style.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// How the check ended, and where it ran.
std::string verdict_headline(const Result& result, const Style& style);

// A failed verdict starts with its failures, and gives its skipped checks one line.
std::string verdict_details(const Result& result, const Style& style, int columns);

// Joins the lines of each paragraph, so that they can be wrapped again. Indented lines are code.
std::string unwrapped(std::string_view text);

}  // namespace kernelcraft
