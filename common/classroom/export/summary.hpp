#pragma once

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

// A job summary for CI: the scores of a class, or the whole feedback where there is one student.
std::string summary_markdown(const Gradebook& gradebook);

}  // namespace kernelcraft::returns
