#pragma once

// What students need of the course: the files on a list, and those that these include or link to.

#include <vector>

#include "classroom/handout/bundle.hpp"
#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The programs, tools and manual.
void add_course_files(Bundle& copy, const std::filesystem::path& root);

// `exercises` are all that the copy has. Their lessons come with them.
void add_exercise_files(Bundle& copy, const std::vector<Exercise>& exercises,
                        bool with_hidden_cases);

// Where an exercise lies in a copy. A private one lies among the others.
std::filesystem::path place_in_copy(const Exercise& exercise);

}  // namespace kernelcraft
