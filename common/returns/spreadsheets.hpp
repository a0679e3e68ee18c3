#pragma once

#include <string>

#include "grading/gradebook.hpp"

namespace kernelcraft::returns {

std::string grades_csv(const Gradebook& gradebook);

}  // namespace kernelcraft::returns
