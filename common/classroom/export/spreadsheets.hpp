#pragma once

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

std::string grades_csv(const Gradebook& gradebook);

}  // namespace kernelcraft::returns
