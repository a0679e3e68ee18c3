#pragma once

#include <filesystem>

#include "classroom/assignment.hpp"
#include "classroom/handout/bundle.hpp"
#include "classroom/handout/giveaways.hpp"

namespace kernelcraft {

// A course that works alone, with the assignment and the calibrated gates, and without answers.
Bundle student_copy(const std::filesystem::path& root, const Assignment& assignment,
                    PackNotes& notes, bool with_hidden_cases = false);

}  // namespace kernelcraft
