#include "classroom/sandbox/slurm.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::string run_sbatch(const fs::path& script, const std::string& line,
                       std::vector<std::string> options) {
  write_file(script, fmt::format("#!/bin/sh\ncd {} || exit 2\nexec {}\n",
                                 shell_quote(fs::current_path().string()), line));
  // Slurm reads % and \ in a log's path, so it is given only a name, inside the script's folder.
  options.insert(options.begin(),
                 {"sbatch", "--parsable", "--job-name=kernelcraft-" + script.stem().string(),
                  "--output=" + script.stem().string() + "-%j.log"});
  options.push_back(script.filename());
  const Exit exit =
      run({.arguments = options, .directory = script.parent_path(), .time_limit = Seconds(120)});
  const std::vector<std::string_view> lines = split_lines(trim(exit.output));
  if (!exit.succeeded() || lines.empty())
    throw CourseError("Slurm refused the job. " + exit.output);
  return std::string(lines.back().substr(0, lines.back().find(';')));  // "ID;CLUSTER"
}

}  // namespace

std::pair<std::string, std::string> submit_to_slurm(
    const std::vector<std::string>& grade_command, std::size_t tasks, const fs::path& out,
    const std::vector<std::string>& sbatch_options) {
  std::string line;
  for (const std::string& word : grade_command) line += shell_quote(word) + " ";
  const auto with = [&](const std::string& option) {
    std::vector<std::string> options = sbatch_options;
    options.push_back(option);
    return options;
  };
  const std::string array = run_sbatch(
      out / "slurm/share.sh", fmt::format("{}--share \"$SLURM_ARRAY_TASK_ID/{}\"", line, tasks),
      with(fmt::format("--array=1-{}", tasks)));
  // After any end: what a failed task left undone is then marked for a rerun.
  return {array, run_sbatch(out / "slurm/merge.sh", line + "--merge",
                            with("--dependency=afterany:" + array))};
}

}  // namespace kernelcraft
