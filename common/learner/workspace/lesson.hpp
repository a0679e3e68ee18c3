#pragma once

#include <filesystem>
#include <string>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The part of a chapter that teaches one exercise.
struct LessonSection {
  std::filesystem::path page;
  int line = 1;         // of its heading
  std::string title{};  // empty if the lesson is the whole page
};

// The section that ends in **Now do [`ID`](ID/README.md).**, as in tools/book/lessons.py.
LessonSection lesson_section(const Exercise& exercise);

}  // namespace kernelcraft
