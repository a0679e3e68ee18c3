#pragma once

// Files on their way into a folder or a zip.

#include <filesystem>
#include <map>
#include <string>

namespace kernelcraft {

struct BundledFile {
  std::string content;
  bool is_executable = false;
};

// By relative path.
using Bundle = std::map<std::filesystem::path, BundledFile>;

// Adds a file, or all in a folder, under the name `as`. Links inside a folder and editors'
// leftovers stay behind.
void add_from_disk(Bundle& bundle, const std::filesystem::path& source,
                   const std::filesystem::path& as);

// Removes a file, or all in a folder.
void remove_from(Bundle& bundle, const std::filesystem::path& path);

bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

// A zip if `out` ends in ".zip", and a new folder otherwise. Either appears whole or not at all.
void write_bundle(const Bundle& bundle, const std::filesystem::path& out);

}  // namespace kernelcraft
