#pragma once

// The steps of a compilation that modules and programs have in common.
//
// nvcc passes file names through a shell, and splits options at commas. So it only ever sees plain
// names inside a private folder: copies of the sources, and links to the folders around them.

#include <optional>
#include <string>
#include <vector>

#include "judge/compile/nvcc.hpp"
#include "judge/compile/nvcc_calls.hpp"

namespace kernelcraft {

void append(Arguments& list, const Arguments& more);

// Copies a source into the private folder, and reads its option lines. If it is not worth handing
// to nvcc, the result is empty and the diagnostics say why.
std::optional<OptionLines> take_source(const fs::path& source, const std::string& copy_name,
                                       const std::vector<std::string>& allowed_options,
                                       Compilation& compilation);

// For the parts that are fetched. They come after the toolkit, so they cannot replace its headers.
Arguments vendor_flags(const Course& course, const fs::path& folder);

Command nvcc_command(const Arguments& arguments, const fs::path& folder);

// Stops at the first call that fails. `exit` becomes that of the last, with the output of all.
void run_calls(const Course& course, const std::string& nvcc, const std::vector<Arguments>& calls,
               Compilation& compilation, Exit& exit);

// Sets the outcome and the diagnostics. Throws CourseError if the toolchain is at fault.
void conclude(const Course& course, const Exit& exit, bool shows_all_diagnostics,
              Compilation& compilation);

// The files that a rule for make names, as nvcc -MD writes one.
std::vector<std::string> prerequisites_in(const fs::path& rule_file);

}  // namespace kernelcraft
