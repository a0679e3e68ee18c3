#pragma once

// The one place that calls nvcc on an implementation, be it a learner's or the course's own.

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

inline constexpr std::size_t kLargestSourceBytes = 1 << 20;

struct Compilation {
  TempDir folder;  // holds the output, and nvcc's intermediate files
  bool succeeded = false;
  bool failed_to_link = false;  // device code that is missing, or is there twice
  std::string diagnostics;      // errors or warnings, with the file named as the user knows it
  std::vector<std::vector<std::string>> commands;  // that were run in the folder
  std::map<std::string, fs::path> sources;         // by the names of their copies in the folder

  fs::path output() const { return folder.path() / "output"; }

  // Every file that the source of a module included, by its real path.
  std::vector<fs::path> headers() const;
  // Those that were found by a path from the source.
  std::vector<fs::path> headers_beside() const;
  std::string ptx() const;
  // The symbols that the output takes from other libraries.
  std::vector<std::string> imports() const;

  // What nvcc --dryrun prints for the commands.
  std::string steps() const;
};

struct CompileOptions {
  std::vector<std::string> extra_flags{};
  std::vector<std::string> libraries{};
  bool link_vendor_libraries = false;  // those whose headers the source includes
  bool shows_all_diagnostics = false;
  bool is_for_debugging = false;
  bool is_cached = false;  // a module may come from an earlier run, without most intermediate files
};

// Makes a module that the exercise's test can load. A source that does not compile is an
// ordinary outcome; a toolchain that does not work throws CourseError.
Compilation compile_module(const Course& course, const Exercise& exercise, const fs::path& source,
                           CompileOptions options = {});

}  // namespace kernelcraft
