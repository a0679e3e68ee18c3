#pragma once

#include <filesystem>

#include "grading/assignment.hpp"
#include "packing/bundle.hpp"
#include "packing/giveaways.hpp"

namespace kernelcraft {

// A course that works alone, with the assignment and the calibrated gates, and without answers.
Bundle student_copy(const std::filesystem::path& root, const Assignment& assignment,
                    PackNotes& notes, bool with_hidden_cases = false);

}  // namespace kernelcraft
