#pragma once

// OUT/gradebook.json: where each student stood after the last run, and what has been exported. The
// next run says what changed from it, and a term's gradebook is made of several.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

struct StudentStanding {
  Student student;
  std::string status;           // as in grades.csv
  std::optional<double> score;  // with the penalty taken off
  std::vector<Choice> choices;  // none where a person has set the score
  bool is_enrolled = true;
};

// The grades that were ever written for one student, as the platform has them.
struct Exported {
  std::vector<double> grades;  // the current one last
  std::string since;           // when it became that, in ISO 8601
};

struct ClassStandings {
  std::string title;
  std::vector<std::string> exercises;
  double possible = 0;
  double penalty_per_day = 0;
  std::optional<long> due;  // only to order assignments
  std::vector<StudentStanding> students;
  std::map<std::string, Exported> exported;  // by "canvas ID" or "moodle ID"
};

ClassStandings standings_of(const Gradebook& gradebook, std::map<std::string, Exported> exported);

// Nothing if no run has finished there.
std::optional<ClassStandings> load_standings(const fs::path& out);
void store_standings(const fs::path& out, const ClassStandings& standings);

// A line for each student whose score or status is another.
std::vector<std::string> changes_between(const ClassStandings& before, const ClassStandings& now);

}  // namespace kernelcraft::returns
