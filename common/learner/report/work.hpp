#pragma once

// All that the page shows. Nothing in this folder reads a file or runs a program.

#include <string>

#include "judge/catalog/exercise.hpp"
#include "learner/workspace/attempts.hpp"
#include "learner/workspace/progress.hpp"

namespace kernelcraft::page {

struct ExerciseWork {
  Exercise exercise;
  std::string chapter_title{};
  Standing standing{};
  History history{};  // without attempts, the exercise gets no section
  bool has_changed_since = false;
  std::string lesson_title{};
  std::string lesson_address{};  // as seen from the page
  std::string gif{};             // from the demo
  std::string why_no_gif{};
  std::string why_no_vendor_time{};
};

}  // namespace kernelcraft::page
