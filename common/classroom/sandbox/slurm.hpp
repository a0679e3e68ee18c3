#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kernelcraft {

// Submits `grade_command` as an array of `tasks` shares, and a job that merges their results once
// all have ended. Logs go to `out`/slurm. Returns the ids of the two jobs.
std::pair<std::string, std::string> submit_to_slurm(const std::vector<std::string>& grade_command,
                                                    std::size_t tasks,
                                                    const std::filesystem::path& out,
                                                    const std::vector<std::string>& sbatch_options);

}  // namespace kernelcraft
