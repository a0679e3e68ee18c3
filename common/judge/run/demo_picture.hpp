#pragma once

#include <string>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

struct DemoPicture {
  std::string gif;
  std::string why_none;
};

// Runs an exercise's demo without arguments on an answer's text, and takes the GIF that it writes.
DemoPicture demo_picture(const Course& course, const Exercise& exercise, const std::string& source,
                         Backend backend);

}  // namespace kernelcraft
