#pragma once

#include <string>
#include <string_view>

#include "base/html.hpp"
#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

// Short text that a narrow table must keep on one line.
Html unbroken(std::string_view text);

// Whether an answer was handed in and failed a check.
bool has_failed(const Mark& mark);

// In red, unless the instructor has set the score.
Html marked_if_failed(const Mark& mark, const Html& content);

// A page for an instructor or a student, with its title as the heading.
std::string plain_page(std::string_view title, const Html& content);

}  // namespace kernelcraft::returns
