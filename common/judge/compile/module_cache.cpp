#include "judge/compile/module_cache.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

// The rules read the PTX and the list of headers, and the simulator the declarations in *.gpu.
bool is_needed_later(const fs::path& file) {
  const fs::path kind = file.extension();
  return file.filename() == "output" || kind == ".ptx" || kind == ".d" || kind == ".gpu";
}

// The toolkit's headers are many, so their size and time stand for their content.
std::string stamp_of(const fs::path& file) {
  std::error_code missing;
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

std::string stamps_of_headers(const Compilation& compilation) {
  std::string stamps;
  for (const fs::path& header : compilation.headers()) {
    if (header.parent_path() != fs::canonical(compilation.folder.path()))
      stamps += stamp_of(header);
  }
  return stamps;
}

void copy_results(const fs::path& from, const fs::path& to) {
  for (const fs::path& file : fs::directory_iterator(from)) {
    if (is_needed_later(file))
      fs::copy_file(file, to / file.filename(), fs::copy_options::overwrite_existing);
  }
}

}  // namespace

ModuleCache::ModuleCache(const Course& course, const Exercise& exercise, const fs::path& source,
                         const CompileOptions& options) {
  std::string place = fs::absolute(source).string() + join(options.extra_flags, " ");
  for (const int each : course.architectures) place += fmt::format(" {}", each);
  slot_ = course.build_dir / "compiled" / exercise.id / fmt::format("{:016x}", stable_hash(place));

  // The options come from the manifest, from Meson's description and from this program's code.
  inputs_ = place + read_file(exercise.folder / "exercise.toml") +
            read_file(course.build_dir / "course.json") + stamp_of(course.nvcc) +
            stamp_of(course.build_dir / "common/judge/libjudge.a") + read_file(source);
  for (const std::string& name : exercise.sources) {
    inputs_ += read_file(exercise.folder / name);
    for (const auto& [path, text] : own_files_beside(exercise.folder / name)) inputs_ += text;
  }
  // A new file beside the source may take the place of a header that was found elsewhere.
  for (const auto& [name, text] : own_files_beside(source)) inputs_ += name.string() + text;
}

bool ModuleCache::restore(Compilation& compilation) const {
  if (!fs::exists(slot_)) return false;
  const FileLock lock(slot_ / "lock");
  if (!fs::exists(slot_ / "inputs") || !read_file(slot_ / "inputs").starts_with(inputs_))
    return false;
  fs::copy_file(slot_ / "headers.d", compilation.folder.path() / "headers.d");
  if (read_file(slot_ / "inputs") != inputs_ + stamps_of_headers(compilation)) return false;
  copy_results(slot_, compilation.folder.path());
  compilation.succeeded = true;
  compilation.diagnostics = read_file(slot_ / "diagnostics");
  return true;
}

// The record of the inputs goes first and comes back last, so a kill leaves nothing to trust.
void ModuleCache::store(const Compilation& compilation) const {
  const FileLock lock(slot_ / "lock");
  fs::remove(slot_ / "inputs");
  for (const fs::path& file : fs::directory_iterator(slot_)) {
    if (is_needed_later(file)) fs::remove(file);
  }
  copy_results(compilation.folder.path(), slot_);
  write_file(slot_ / "diagnostics", compilation.diagnostics);
  write_file(slot_ / "inputs", inputs_ + stamps_of_headers(compilation));
}

}  // namespace kernelcraft
