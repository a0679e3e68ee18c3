#pragma once

// Penalties, extensions, excuses, teams and overrides: what a person decides, and regrading leaves
// alone.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

struct Adjustment {
  std::string student;  // a name, a key or an id
  std::optional<double> days_late{};
  double extension_days = 0;
  std::optional<double> score{};
  std::map<std::string, double> exercise_scores{};
  bool is_excused = false;
  std::vector<std::string> submissions{};  // the labels of those that are this student's
  std::string note{};
};

struct Team {
  std::string name;
  std::vector<std::string> members;
};

struct Adjustments {
  std::filesystem::path file{};  // empty if there is none
  double percent_per_day = 0;
  bool best_attempt_counts = false;    // or else the latest
  std::vector<std::string> ignored{};  // the labels of submissions that are no student's
  std::vector<Adjustment> students{};
  std::vector<Team> teams{};
};

Adjustments read_adjustments(const std::filesystem::path& path, const Assignment& assignment);

}  // namespace kernelcraft::returns
