#pragma once

#include <map>
#include <string>
#include <vector>

#include "helpers.hpp"

namespace kernelcraft {

struct Reply {
  int status = 0;
  std::string out;
  std::string err;
};

// Someone who types commands in an empty folder, with a workspace of their own and no GPU.
struct Learner {
  Learner();

  Reply type(const std::vector<std::string>& words) const;

  // Checks vector-add on the GPU back end, so an answer that builds and loads ends in status 77.
  Reply check(const std::vector<std::string>& options = {}) const;
  Reply check_source(const std::string& source) const;

  // From now on commands go to a course of their own, which holds vector-add and no solutions.
  // Returns the exercise's folder.
  fs::path use_private_copy();

  // In that copy, nvcc becomes a shell script that runs `before`, and then the real one.
  void wrap_nvcc(const std::string& before = "") const;

  TempDir folder;
  fs::path home = fs::canonical(folder.path());
  fs::path answer = home / "my work/vector-add.cu";
  fs::path program = kBuildDir / "kernelcraft";
  std::map<std::string, std::string> environment;
};

// An answer that nvcc rejects quickly, with `name` in its message.
inline std::string source_with_undefined(const std::string& name) {
  return "// A comment.\n\nint value = " + name + ";\n";
}

}  // namespace kernelcraft
