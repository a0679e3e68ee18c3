#pragma once

// What is sent to a host: the course, when the host lacks this version, and each command's files.

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft {

struct ParcelFile {
  std::string content;
  bool is_executable = false;
};

// By relative paths.
using Parcel = std::map<std::string, ParcelFile>;

// The folders that a host has a whole copy of.
inline constexpr std::array kCopiedFolders{"chapters", "common",           "solutions",
                                           "tools",    "private/chapters", "private/solutions"};

// All that the course needs to build itself and to judge, and nothing of the workspace.
Parcel course_parcel(const fs::path& root);

// Equal for two parcels only if they hold the same version.
std::string digest_of(const Parcel& parcel);

// These sources and the headers that they include, directly or not, by their whole paths here
// without the first slash. Those in kCopiedFolders are left out.
Parcel sources_parcel(const fs::path& root, const std::vector<fs::path>& sources,
                      const std::vector<fs::path>& include_folders);

// As a compressed tar archive.
std::string archive_of(const Parcel& parcel);

}  // namespace kernelcraft
