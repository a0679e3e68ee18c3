#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "model/capability.hpp"

namespace kernelcraft {

// The programs that handle an answer.
enum class Stage { compiler, gpu, sim };

// Where things are, and the toolchain that Meson chose.
struct Course {
  std::filesystem::path root;
  std::filesystem::path build_dir;
  std::string version;

  std::string meson;
  std::string ninja;
  std::string nvcc;
  std::string cuda_version;
  std::vector<std::string> nvcc_flags;
  std::vector<int> architectures;         // to compile for: 86 for 8.6
  std::vector<std::string> werror_flags;  // for the course's own files; empty unless asked for
  std::filesystem::path cuda_bin_dir;     // `nvcc` may be a wrapper that lies elsewhere
  std::filesystem::path cuda_include_dir;
  std::filesystem::path cuda_library_dir;
  std::filesystem::path vendor_prefix;      // the parts that were fetched
  std::filesystem::path codec_include_dir;  // holds ffnvcodec/

  bool is_architecture_specific = false;  // compile for sm_90a, and not sm_90

  bool is_built = false;  // by another machine, so that nothing may be built here

  // Runs those programs, where an answer is a stranger's. Empty: they run like any other.
  std::function<Exit(const Command&, Stage)> confinement{};
  Exit run_stage(const Command& command, Stage stage) const {
    return confinement ? confinement(command, stage) : run(command);
  }

  // Reads the description that Meson wrote into a build folder.
  static Course in(const std::filesystem::path& build_dir);
  static Course of_this_program();

  // The same, compiling only for GPUs that have this compute capability.
  Course from_capability(Capability needed) const;

  // What a program that nvcc linked needs in its environment to find its libraries.
  std::map<std::string, std::string> runtime_environment() const;
};

// A path as the user would type it: relative, if it lies under the current folder.
std::string shown(const std::filesystem::path& path);

}  // namespace kernelcraft
