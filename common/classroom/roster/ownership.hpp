#pragma once

// Decides whose a submission is, by its label and the roster.

#include <set>
#include <string>

#include "classroom/gradebook.hpp"
#include "classroom/roster/roster.hpp"
#include "classroom/roster/student_index.hpp"

namespace kernelcraft::returns {

// Students are numbered as on the roster.
struct Ownership {
  std::set<std::size_t> owners{};
  std::string team{};  // if the label is a team's

  // Others whose work it may be, beside the owners or for lack of any.
  std::set<std::size_t> suspects{};
  bool may_be_anyones = false;
  std::string problem{};  // why there are suspects, or no owners
};

class Owners {
 public:
  // `students` are those of the roster, in its order.
  Owners(const Roster& roster, const std::vector<Student>& students, const Assignment& assignment);

  Ownership of(const Student& sender) const;

 private:
  Ownership sent_by(std::size_t student) const;
  Ownership by_canvas_id(const Student& sender) const;
  Ownership by_moodle_id(const Student& sender) const;
  Ownership by_label(const std::string& label) const;
  std::set<std::size_t> team_called(const std::string& label) const;
  std::string without_filler(const std::string& label) const;

  const Roster& roster_;
  StudentIndex index_;
  std::map<std::string, std::set<std::size_t>> teams_;  // by folded name
  std::set<std::string> filler_;
};

}  // namespace kernelcraft::returns
