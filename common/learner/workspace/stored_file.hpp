#pragma once

// Reading the workspace's JSON files, which people and crashes can damage.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace kernelcraft {

struct StoredFile {
  std::filesystem::path path;
  int schema = 0;                 // the latest that this release knows
  std::filesystem::path backups;  // where a damaged file goes
  std::string_view consolation;   // what that means for the learner

  // Hands the document to `take`, unless there is no file. If it is no JSON, or `take` throws, the
  // file is set aside and `warn` is told. A file from a later release is a CourseError.
  void read(const std::function<void(const Json&)>& take,
            const std::function<void(const std::string&)>& warn) const;
};

}  // namespace kernelcraft
