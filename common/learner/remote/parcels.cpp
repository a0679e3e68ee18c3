#include "learner/remote/parcels.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/own_files.hpp"
#include "judge/course.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kMostSentFiles = 2000;
constexpr std::uintmax_t kLargestSentFile = 64 << 20;

ParcelFile parcel_file(const fs::path& path) {
  if (fs::file_size(path) > kLargestSentFile)
    throw CourseError(fmt::format("{} is over 64 MiB, and so is not sent.", shown(path)));
  return {read_file(path), access(path.c_str(), X_OK) == 0};
}

void add_folder(Parcel& parcel, const fs::path& root, const std::string& folder) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder, absent)) {
    const std::string name = entry.path().filename();
    // What editors and Python leave behind would make a new version of each save.
    if (name.starts_with('.') || name.ends_with('~') || name == "__pycache__") continue;
    const std::string path = fs::path(folder) / name;
    if (entry.is_directory()) add_folder(parcel, root, path);
    if (entry.is_regular_file()) parcel[path] = parcel_file(entry);
  }
}

// Each that the compiler might take. One too many does no harm.
std::vector<fs::path> headers_named_in(const fs::path& file, std::vector<fs::path> folders) {
  static const std::regex kInclude(R"(^\s*#\s*include\s*["<]([^">/][^">]*)[">])");
  folders.push_back(file.parent_path());
  std::vector<fs::path> headers;
  const std::string text = read_source(file);
  for (const std::string_view whole : split_lines(text)) {
    const std::string line(whole.substr(0, 500));
    std::smatch name;
    if (!contains(line, "include") || !std::regex_search(line, name, kInclude)) continue;
    for (const fs::path& folder : folders) {
      std::error_code not_a_name;
      if (fs::is_regular_file(folder / name.str(1), not_a_name))
        headers.push_back(folder / name.str(1));
    }
  }
  return headers;
}

}  // namespace

Parcel course_parcel(const fs::path& root) {
  Parcel parcel{{"tests/meson.build", {"# This copy only judges answers.\n"}}};
  for (const char* name : {"course", "meson.build", "meson.options", "calibration.json"}) {
    if (fs::exists(root / name)) parcel[name] = parcel_file(root / name);
  }
  for (const char* folder : kCopiedFolders) add_folder(parcel, root, folder);
  return parcel;
}

std::string digest_of(const Parcel& parcel) {
  std::string list;
  for (const auto& [path, file] : parcel)
    list += fmt::format("{} {}\n", path, stable_hash(file.content));
  return fmt::format("{:016x}", stable_hash(list));
}

Parcel sources_parcel(const fs::path& root, const std::vector<fs::path>& sources,
                      const std::vector<fs::path>& include_folders) {
  std::vector<fs::path> folders = include_folders;
  for (const fs::path& source : sources) {
    if (!fs::is_regular_file(source)) {
      throw CourseError(fmt::format("{} {}.", shown(source),
                                    fs::exists(source) ? "is not a file" : "does not exist"));
    }
    folders.push_back(fs::absolute(source).parent_path());
  }

  Parcel parcel;
  std::set<fs::path> seen;
  for (std::vector<fs::path> open = sources; !open.empty();) {
    const fs::path file = fs::absolute(open.back());
    open.pop_back();
    const fs::path path = file.lexically_normal();
    if (!seen.insert(path).second) continue;
    if (seen.size() > kMostSentFiles)
      throw CourseError(fmt::format("At most {} sources and headers are sent.", kMostSentFiles));
    std::ranges::move(headers_named_in(file, folders), std::back_inserter(open));
    const auto holds_it = [&](const char* folder) {
      return path.string().starts_with((root / folder / "").string());
    };
    if (std::ranges::none_of(kCopiedFolders, holds_it))
      parcel[path.relative_path()] = parcel_file(file);
  }
  return parcel;
}

std::string archive_of(const Parcel& parcel) {
  const TempDir folder;
  for (const auto& [name, file] : parcel) {
    const fs::path path = folder.path() / "parcel" / name;
    fs::create_directories(path.parent_path());
    // Not write_file(), which would wait for the disk a thousand times.
    if (!(std::ofstream(path, std::ios::binary) << file.content << std::flush))
      throw CourseError(fmt::format("Cannot write {}.", path.string()));
    if (file.is_executable) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }
  const Exit tar = run({.arguments = {"tar", "-czf", "parcel.tgz", "-C", "parcel", "."},
                        .directory = folder.path()});
  if (!tar.succeeded()) throw CourseError("tar could not pack what is to be sent. " + tar.output);
  return read_file(folder.path() / "parcel.tgz");
}

}  // namespace kernelcraft
