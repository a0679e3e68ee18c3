#pragma once

// The commands for a class. Each returns the program's exit status.

#include <optional>
#include <string>
#include <vector>

#include "classroom/export/returns.hpp"
#include "classroom/sandbox/grader.hpp"

namespace kernelcraft {

struct GradeRequest {
  GradingOptions grading;
  ReturnOptions returning;
  bool is_one_submission = false;
  bool is_share = false;

  std::size_t slurm_tasks = 0;
  std::vector<std::string> sbatch_options{};
  std::vector<std::string> own_command{};  // without what is about Slurm
};

int term_command(const std::vector<fs::path>& folders, const std::optional<fs::path>& rules,
                 const fs::path& table);

int grade_command(const Course& course, const Assignment& assignment, const GradeRequest& request);

}  // namespace kernelcraft
