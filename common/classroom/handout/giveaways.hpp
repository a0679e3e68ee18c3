#pragma once

// Finds where a copy of the course spells out an assigned answer, and withholds what it can.

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/assignment.hpp"
#include "classroom/handout/bundle.hpp"

namespace kernelcraft {

// Sentences for the instructor.
struct PackNotes {
  std::vector<std::string> withheld;
  std::vector<std::string> warnings;
};

// `exercises` are all those in the copy, and `root` is the course that has the solutions.
void withhold_giveaways(Bundle& copy, const std::filesystem::path& root,
                        const Assignment& assignment, const std::vector<Exercise>& exercises,
                        PackNotes& notes);

}  // namespace kernelcraft
