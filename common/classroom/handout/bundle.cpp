#include "classroom/handout/bundle.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/files.hpp"
#include "classroom/intake/archive.hpp"

namespace kernelcraft {
namespace {

bool is_leftover(const std::string& name) {
  constexpr std::array kEndings{"~", "#", ".bak", ".orig", ".rej", ".swp", "__pycache__"};
  return (name.starts_with('.') && name != ".gitattributes") ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

void write_files(const Bundle& bundle, const fs::path& folder) {
  for (const auto& [path, file] : bundle) {
    write_file(folder / path, file.content);
    fs::permissions(folder / path, static_cast<fs::perms>(file.is_executable ? 0755 : 0644));
  }
}

}  // namespace

void add_from_disk(Bundle& bundle, const fs::path& source, const fs::path& as) {
  if (!fs::is_directory(source)) {
    const bool is_executable =
        (fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms::none;
    bundle[as] = {read_file(source), is_executable};
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
    const fs::path name = entry.path().filename();
    if (!entry.is_symlink() && !is_leftover(name)) add_from_disk(bundle, entry, as / name);
  }
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

void remove_from(Bundle& bundle, const fs::path& path) {
  std::erase_if(bundle, [&](const auto& each) { return lies_in(each.first, path); });
}

void write_bundle(const Bundle& bundle, const fs::path& out) {
  if (out.extension() == ".zip") {
    const TempDir folder;
    write_files(bundle, folder.path());
    write_zip(out, folder.path());
    return;
  }
  const fs::path partial = fmt::format("{}.partial-{}", out.string(), getpid());
  try {
    write_files(bundle, partial);
    fs::rename(partial, out);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

}  // namespace kernelcraft
