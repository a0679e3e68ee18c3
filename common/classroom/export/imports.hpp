#pragma once

// The files that Canvas and Moodle import, and whom they must leave out.

#include <optional>
#include <string>

#include "classroom/roster/roster.hpp"
#include "classroom/scoring/standings.hpp"

namespace kernelcraft::returns {

class Imports {
 public:
  // Finds the assignment's column in the roster, and marks the grades in it that were not exported
  // from here. Adds what the instructor must know to the notices. `heading` chooses a column.
  Imports(Gradebook& gradebook, const Roster& roster, const std::string& heading,
          std::map<std::string, Exported> exported);

  // The final grades of the students who have an id there. Nothing if there are none.
  std::optional<std::string> for_canvas() const;
  std::optional<std::string> for_moodle() const;

  // All that was ever exported, with what these two hold.
  const std::map<std::string, Exported>& exported() const { return exported_; }

 private:
  void find_canvas_column(const std::string& heading);
  bool respect_entered_grades(std::size_t column, double maximum);
  void record(const std::string& account, double grade);
  std::vector<const Grade*> importable(std::string Student::* id) const;
  double scaled(const Grade& grade, double maximum) const;
  const Enrolled* row_of(const Student& student) const;

  Gradebook& book_;
  const Roster& roster_;
  std::map<std::string, Exported> exported_;
  std::string canvas_heading_;
  double canvas_maximum_;
  double moodle_maximum_;
};

}  // namespace kernelcraft::returns
