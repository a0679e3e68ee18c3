// The user's files and functions, as far as kernels were made of them.
#pragma once

#include <set>

#include "sim/debugger/debug_info.hpp"

namespace sim::debug {

/// Reads all that nvcc has left in its folder, so that breakpoints can be set before a run. `name`
/// is the file that a bare line number means at first. Throws Refusal.
void read_sources(const std::string& nvcc_folder, const std::string& name);

/// Where the first kernel of that file begins.
SourceLine first_kernel();

std::string file_name(const std::string& path);
/// "sum.cu:12".
std::string place_of(SourceLine line);
/// Without the folder that the files were compiled in.
std::string without_folder(std::string message);

/// All that nvcc has read for device code, other than those of the toolkit and the system.
std::set<std::string> users_files();
const std::vector<std::string>& lines_of(const std::string& path);
/// The number and the text.
std::string listed(SourceLine line);

/// A line, or a function and the line where it first stops.
struct Spot {
  SourceLine line;
  std::string function = {};
};

/// Reads "12", "sum.cu:12" or "sum_kernel". This and the next throw Refusal.
Spot spot_named(std::string_view name, const std::string* current_file);
/// This line if it has code, or else the next that does.
SourceLine line_with_code(SourceLine line);

/// A name without template arguments stands for all instances.
bool is_function_named(const SourceScope& function, std::string_view name);

}  // namespace sim::debug
