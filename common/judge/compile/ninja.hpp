#pragma once

#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

// Targets as chapters/meson.build names them: paths inside the build folder.
std::string test_target(const Exercise& exercise);
std::string module_target(const Exercise& exercise, const std::filesystem::path& source);

// The simulator's stand-ins for those of the libraries that are closed code.
std::vector<std::string> stand_in_targets(const std::vector<std::string>& libraries);

// The exercise's own targets that a verdict on this back end needs.
std::vector<std::string> targets_of(const Course& course, const Exercise& exercise,
                                    Backend backend);

enum class Showing { never, on_terminal, always };

// Brings targets up to date, showing progress if that takes any work. No targets means all.
void build_targets(const Course& course, const std::vector<std::string>& targets,
                   Showing showing = Showing::on_terminal);

}  // namespace kernelcraft
