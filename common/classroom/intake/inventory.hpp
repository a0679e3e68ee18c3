#pragma once

// Lists what was handed in, with archives and notebooks opened as if they were folders.

#include <filesystem>
#include <string>
#include <vector>

namespace kernelcraft {

struct Item {
  std::vector<std::string> path;
  bool is_folder = false;
  std::filesystem::path content{};  // where it can be read, if it may be a source file
  std::string refusal{};            // why it was not opened
  long attachment = 0;              // see Arrival
  long saved = 0;                   // the file's own time, in seconds from 1970
  long arrived = 0;                 // that of the student's archive, if it was in one
};

// Sources from archives are put into `staging`. Nothing else is unpacked, no link is followed, and
// the folder `skipped` is passed over. Throws CourseError if `source` itself is a download that
// cannot be opened.
std::vector<Item> take_inventory(const std::filesystem::path& source, bool is_one_submission,
                                 const std::filesystem::path& staging,
                                 const std::filesystem::path& skipped);

}  // namespace kernelcraft
