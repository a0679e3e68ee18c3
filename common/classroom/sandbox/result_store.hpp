#pragma once

// The verdict on each answer. Every file is written whole or not
// at all, so a run may be killed at any moment, and several may share the folder.

#include <filesystem>
#include <optional>
#include <string>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// What a verdict rests on. If any of it changes, it is out of date, but a pass outlives its limits.
struct VerdictKey {
  std::string answer;
  std::string tests;
  std::string limits{};
};

// A digest of everything in the course that bears on an exercise's verdicts.
std::string tests_digest(const Course& course, const Exercise& exercise);

// The result lies beside the answer. Nothing if there is none with this key; throws CourseError
// for one from a later Kernelcraft.
std::optional<Result> load_result(const std::filesystem::path& answer, const VerdictKey& key);

void store_result(const std::filesystem::path& answer, const VerdictKey& key, const Result& result);

}  // namespace kernelcraft
