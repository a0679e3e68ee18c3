#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// A link in the course's root to an instructor's own chapters/, solutions/ and tests/.
inline constexpr const char* kPrivateTree = "private";

// Those with a manifest, in the chapters under `tree`.
std::vector<std::filesystem::path> exercise_folders_in(const std::filesystem::path& tree);

// Every exercise, private ones included, in the order in which it is taught.
std::vector<Exercise> all_exercises(const std::filesystem::path& root);

// Those with a broken manifest too.
std::vector<std::string> exercise_ids(const std::filesystem::path& root);

// Reads this one's manifest alone, so that a broken one elsewhere does not stand in the way.
// An unknown id is an error that suggests the nearest.
Exercise find_exercise(const std::filesystem::path& root, const std::string& id);

// Those that are named, or all if none is.
std::vector<Exercise> select_exercises(const std::filesystem::path& root,
                                       const std::vector<std::string>& ids);

// The plain solution, then the tuned one if there is one. A student's copy has neither.
std::vector<std::filesystem::path> solutions_of(const std::filesystem::path& root,
                                                const Exercise& exercise);

// The other versions that the exercise's ladder links to, apart from the baseline. The ladder is
// the table under the heading "## ID" on a page beside the solutions.
std::vector<std::filesystem::path> rungs_of(const std::filesystem::path& root,
                                            const Exercise& exercise);

}  // namespace kernelcraft
