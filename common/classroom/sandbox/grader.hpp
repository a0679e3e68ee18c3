#pragma once

// Gives every answer its verdict, the stored one where that still holds, and its points.

#include <optional>
#include <vector>

#include "classroom/gradebook.hpp"
#include "classroom/sandbox/limits.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

// One of `count` runs that divide a class between them.
struct Share {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct GradingOptions {
  fs::path source;
  fs::path out;
  std::optional<Backend> backend{};  // empty: the GPUs, if there are any
  std::size_t jobs = 0;              // 0: one for each core
  Share share{};
  bool judges_nothing = false;  // only collect what other runs have stored
  bool platform_isolates = false;
  Limits limits{};
};

struct GradingCounts {
  std::size_t judged = 0;
  std::size_t kept = 0;
  std::size_t left = 0;                   // of this share, for a rerun
  std::vector<std::string> unrefereed{};  // the exercises whose tests do not suit the referee
};

GradingCounts grade_answers(const Course& course, const Assignment& assignment,
                            std::vector<HandIn>& attempts, const GradingOptions& options);

// Builds all that grade_answers() runs, for machines that share the folder and cannot build.
void build_for_grading(const Course& course, const Assignment& assignment);

}  // namespace kernelcraft
