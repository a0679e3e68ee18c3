#pragma once

// The roster and the adjustments. A grading folder keeps a copy of each in OUT/remembered, and uses
// that whenever the option is left out.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "classroom/roster/roster.hpp"
#include "classroom/scoring/adjustments.hpp"

namespace kernelcraft {

struct ReturnOptions {
  fs::path out;
  std::optional<fs::path> roster{};
  std::string encoding{};  // of the roster
  std::string columns{};   // see parse_column_headings()
  std::string column{};    // the heading of the assignment in a Canvas gradebook
  std::optional<fs::path> adjustments{};
  bool anonymous = false;  // the leaderboard has no names
};

struct ReturnInputs {
  returns::Roster roster{};  // of nobody, if there is none
  returns::Adjustments adjustments{};
  std::string column{};
  std::vector<std::string> remarks{};  // on what was taken from the folder

  std::map<fs::path, std::string> to_remember{};
};

// Call it before grading, so that nobody waits to hear that one of the files is bad.
ReturnInputs read_inputs(const fs::path& course_root, const Assignment& assignment,
                         const ReturnOptions& options);

// Call it once they have proved to fit the class.
void remember(const ReturnInputs& inputs);

}  // namespace kernelcraft
