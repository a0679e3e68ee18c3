#pragma once

// Runs the compiler and the test on a stranger's code.

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "classroom/sandbox/limits.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

class Sandbox {
 public:
  // `secrets` are hidden even if they lie in a folder that a program must see, such as /usr.
  // Throws CourseError if bubblewrap is missing or is not allowed to work.
  static Sandbox of_bubblewrap(const Course& course, const Limits& limits,
                               std::vector<fs::path> secrets);

  // For a platform that isolates each job itself. Only the limits apply.
  static Sandbox of_limits(const Limits& limits) { return Sandbox(limits); }

  // The command may write in its directory. It sees the system, the toolchain and `readable`.
  Exit run(Command command, const std::vector<fs::path>& readable, bool sees_gpus) const;

 private:
  explicit Sandbox(const Limits& limits) : limits_(limits) {}

  std::vector<std::string> wrap(const Command& command, const std::vector<fs::path>& readable,
                                bool sees_gpus) const;

  Limits limits_;
  std::string bubblewrap_;
  std::vector<fs::path> toolchain_;
  std::vector<fs::path> secrets_;
};

}  // namespace kernelcraft
