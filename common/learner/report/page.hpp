#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "learner/report/work.hpp"

namespace kernelcraft::page {

// The whole of `./course report`. `works` has every exercise, in the order of the course.
std::string render_page(const std::vector<ExerciseWork>& works, std::string_view style_sheet,
                        std::int64_t now);

}  // namespace kernelcraft::page
