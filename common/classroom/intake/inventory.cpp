#include "classroom/intake/inventory.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/intake/archive.hpp"
#include "classroom/intake/errors.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/intake/notebook.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

using Path = std::vector<std::string>;

constexpr int kDeepestArchive = 3;        // inside one submission
constexpr std::size_t kDeepestLabel = 3;  // below this, no name can be a student's

ArchiveBudget submission_budget() { return {10'000, 256 << 20}; }
ArchiveBudget download_budget() { return {500'000, std::uint64_t{16} << 30}; }

// What editors, archivers and the course itself leave lying about. A hidden ".icloud" file stands
// for one that was never downloaded.
bool is_litter(const std::string& name) {
  if (name.ends_with(".icloud")) return false;
  return name.starts_with('.') || name == "__MACOSX" || lower_case(name) == "thumbs.db" ||
         lower_case(name) == "desktop.ini";
}

bool is_source(const std::string& name) {
  return source_name(name) || is_header_name(name) || may_quote_code(name);
}

bool is_container_name(const std::string& name) {
  return archive_suffix_length(name) > 0 || is_notebook_name(name);
}

long time_of(const fs::path& file) {
  using namespace std::chrono;
  return floor<seconds>(file_clock::to_sys(fs::last_write_time(file))).time_since_epoch().count();
}

Path joined(Path front, const Path& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

class Inventory {
 public:
  Inventory(fs::path staging, fs::path skipped)
      : staging_(std::move(staging)), skipped_(std::move(skipped)) {}

  void add_folder(const fs::path& folder, const Path& path) {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (error)
      throw CourseError(fmt::format("Cannot read {}: {}.", folder.string(), error.message()));
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      if (is_litter(name) || fs::equivalent(entry, skipped_, error)) continue;
      const Path inner = joined(path, {name});
      if (entry.is_symlink()) {
        if (path.empty() || is_source(name) || is_container_name(name)) {
          items_.push_back({inner, false, {}, name + " is a link, and links are not followed."});
        }
      } else if (entry.is_directory()) {
        add_label(inner);
        add_folder(entry, inner);
      } else if (entry.is_regular_file()) {
        add_file(entry, inner, time_of(entry));
      }
    }
  }

  void add_file(const fs::path& file, const Path& path, long saved) {
    if (is_container_name(path.back())) return add_students_container(file, path, saved);
    items_.push_back(
        {path, false, is_source(path.back()) ? file : fs::path(), "", 0, saved, saved});
  }

  void add_download(const fs::path& file) {
    ArchiveBudget budget = download_budget();
    add_archive(file, {}, budget, 0);
  }

  std::vector<Item> sorted_items() && {
    std::ranges::stable_sort(items_, {}, &Item::path);
    return std::move(items_);
  }

 private:
  // A student who handed in an empty folder must still be listed.
  void add_label(const Path& path) {
    if (path.size() <= kDeepestLabel) items_.push_back({path, true});
  }

  void add_students_container(const fs::path& file, const Path& path, long saved) {
    const std::size_t before = items_.size();
    try {
      ArchiveBudget budget = submission_budget();
      add_container(file, path, saved, budget, 1);
      items_.push_back({path, true});
    } catch (const Refusal& refusal) {
      items_.resize(before);
      items_.push_back({path, true, {}, fmt::format("{} {}.", path.back(), refusal.what())});
    }
    for (std::size_t i = before; i < items_.size(); ++i) items_[i].arrived = saved;
  }

  void add_container(const fs::path& file, const Path& path, long saved, ArchiveBudget& budget,
                     int depth) {
    if (!is_notebook_name(path.back())) return add_archive(file, path, budget, depth);
    const std::size_t before = items_.size();
    for (const auto& [name, text] : files_in_notebook(file)) {
      const fs::path inner = fs::path(name).lexically_normal().relative_path();
      if (!is_source(inner.filename())) continue;
      budget.spend(1, text.size());
      const fs::path copy = staging_ / std::to_string(staged_++);
      write_file(copy, text);
      add_file(copy, joined(path, {inner.begin(), inner.end()}), saved);
    }
    // Its code may be in a string of Python's, which only a person can tell.
    if (items_.size() == before) add_file({}, joined(path, {"its cells"}), saved);
  }

  void add_archive(const fs::path& file, const Path& path, ArchiveBudget& budget, int depth) {
    if (depth > kDeepestArchive) {
      throw Refusal(fmt::format("has archives nested over {} deep", kDeepestArchive));
    }
    walk_archive(file, budget, [&](const ArchiveEntry& entry, const auto& save) {
      if (std::ranges::any_of(entry.path, is_litter)) return;
      const Path whole = joined(path, entry.path);
      if (entry.is_folder) return add_label(whole);

      const fs::path copy = staging_ / std::to_string(staged_++);
      if (is_container_name(whole.back()) || is_source(whole.back())) save(copy);
      if (depth > 0 && is_container_name(whole.back())) {
        add_container(copy, whole, entry.saved, budget, depth + 1);
      } else {
        add_file(copy, whole, entry.saved);
      }
      if (is_container_name(whole.back())) fs::remove(copy);
    });
  }

  fs::path staging_;
  fs::path skipped_;
  std::size_t staged_ = 0;
  std::vector<Item> items_;
};

}  // namespace

std::vector<Item> take_inventory(const fs::path& source, bool is_one_submission,
                                 const fs::path& staging, const fs::path& skipped) {
  if (!fs::exists(source)) throw CourseError(fmt::format("{} does not exist.", source.string()));
  Inventory inventory(staging, skipped);
  const std::string name = source.filename();
  if (fs::is_directory(source)) {
    inventory.add_folder(source, {});
  } else if (source_name(name) || is_notebook_name(name) ||
             (is_one_submission && is_container_name(name))) {
    inventory.add_file(source, {name}, time_of(source));
    if (source_name(name)) {
      for (const auto& [path, text] : own_files_beside(source))
        inventory.add_file(source.parent_path() / path, {path.begin(), path.end()}, 0);
    }
  } else {
    try {
      inventory.add_download(source);
    } catch (const Refusal& refusal) {
      throw CourseError(fmt::format("{} {}.", source.string(), printable(refusal.what())));
    }
  }
  return std::move(inventory).sorted_items();
}

}  // namespace kernelcraft
