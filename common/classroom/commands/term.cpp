#include "classroom/scoring/term.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/commands/commands.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {

int term_command(const std::vector<fs::path>& folders, const std::optional<fs::path>& rules,
                 const fs::path& table) {
  if (table.extension() != ".csv")
    throw CourseError(fmt::format("{} must end in .csv.", table.string()));
  if (fs::exists(table) && !contains(read_file(table), "slip_days_used")) {
    throw CourseError(
        fmt::format("{} exists, and is no term's gradebook. Choose another name.", table.string()));
  }
  const returns::Term term = returns::merge_term(folders, rules);
  write_file(table, term.table);
  for (const std::string& line : term.open) show(fmt::format("  {}\n", printable(line)));
  show(fmt::format("Wrote {}, with {} and {}.\n", table.string(), counted(term.students, "student"),
                   counted(folders.size(), "assignment")));
  return kExitPassed;
}

}  // namespace kernelcraft
