#pragma once

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

// For the instructor alone.
std::string class_html(const Gradebook& gradebook, bool is_anonymous);

// The one part of it that may be shown to the class. Nothing if no speed was measured.
std::optional<std::string> leaderboard_html(const Gradebook& gradebook, bool is_anonymous);

}  // namespace kernelcraft::returns
