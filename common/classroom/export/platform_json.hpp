#pragma once

// The results.json of each platform. Their formats are the platforms' own.

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

std::string gradescope_json(const Assignment& assignment, const Grade& grade);
std::string prairielearn_json(const Assignment& assignment, const Grade& grade);

}  // namespace kernelcraft::returns
