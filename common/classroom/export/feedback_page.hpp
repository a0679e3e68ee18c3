#pragma once

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

std::string feedback_html(const Assignment& assignment, const Grade& grade);

}  // namespace kernelcraft::returns
