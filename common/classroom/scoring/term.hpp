#pragma once

// One gradebook from the grading folders of a term's assignments.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft::returns {

struct Term {
  std::string table;  // as CSV
  std::size_t students = 0;
  std::vector<std::string> open;  // a line for each student who has no total yet, with the reason
};

// `rules` is a file of slip days and excuses.
Term merge_term(const std::vector<fs::path>& folders, const std::optional<fs::path>& rules);

}  // namespace kernelcraft::returns
