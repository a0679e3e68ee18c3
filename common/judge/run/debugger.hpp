#pragma once

// Starts a program or a test under a debugger: the simulator's own, or cuda-gdb.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

// Without one, the commands are typed.
using Batch = std::optional<std::vector<std::string>>;

// Commands end at a new line or a semicolon. A comment, which begins with #, ends with its line.
std::vector<std::string> split_commands(std::string_view script);

// Fetches its libraries and builds it, the first time.
void build_debugger(const Course& course);

// The environment in which the debugger takes over a program that was compiled with -G. `source`
// is the file that line numbers refer to at first.
std::map<std::string, std::string> debugger_environment(const Course& course,
                                                        const Compilation& compiled,
                                                        const fs::path& source, std::uint64_t seed,
                                                        Capability needed, const Batch& batch);

// What comes before the program on the command line. Throws CourseError if there is no cuda-gdb.
std::vector<std::string> cuda_gdb_call(const Course& course, const Batch& batch);

}  // namespace kernelcraft
