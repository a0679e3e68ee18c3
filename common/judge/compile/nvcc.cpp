#include "judge/compile/nvcc.hpp"

#include <algorithm>
#include <regex>

#include "base/error.hpp"
#include "judge/compile/module_cache.hpp"
#include "judge/compile/nvcc_steps.hpp"
#include "judge/compile/vendor.hpp"
#include "ptx/elf.hpp"

namespace kernelcraft {
namespace {

// nvcc names its intermediate files after the source, so no two sources may share a name.
std::string copy_name_for(const fs::path& source, const std::vector<std::string>& further_sources) {
  const std::string name = source.stem().string() + ".cu";
  const bool is_taken = std::ranges::any_of(
      further_sources, [&](const fs::path& other) { return other.filename() == name; });
  const bool is_plain = std::regex_match(name, std::regex(R"(\w[\w.-]{0,80}\.cu)"));
  return is_plain && !is_taken ? name : "answer.cu";
}

// `job` comes with the exercise's options and sources.
void compile(const Course& course, const fs::path& source, CompileOptions options, NvccJob job,
             const std::vector<std::string>& allowed_options, Compilation& compilation,
             const std::optional<ModuleCache>& cache) {
  const fs::path& folder = compilation.folder.path();
  job.source = copy_name_for(source, job.further_sources);
  job.output = compilation.output().filename();
  const auto asked = take_source(source, job.source, allowed_options, compilation);
  if (!asked) return;
  job.asked = *asked;
  if (options.is_for_debugging) job.asked.turn_to_debugging();
  fs::create_directory_symlink(fs::absolute(source).parent_path(), folder / "beside");
  job.source_flags.emplace_back("-Xcompiler=-iquote,beside");
  append(job.flags, options.extra_flags);
  append(job.flags, vendor_flags(course, folder));
  if (options.link_vendor_libraries)
    append(options.libraries, libraries_included_by(read_file(folder / job.source)));
  for (const std::string& library : options.libraries) {
    // If it cannot be had, the compiler's message about the header says so.
    obtain(course, library);
    append(job.flags, link_flags_for(library));
  }
  if (cache && cache->restore(compilation)) return;

  Exit exit;
  run_calls(course, nvcc_for(course, job.asked, folder), nvcc_calls(course, job), compilation,
            exit);
  conclude(course, exit, options.shows_all_diagnostics, compilation);
  if (cache && compilation.succeeded) cache->store(compilation);
}

std::vector<fs::path> headers_from(const fs::path& folder, std::string_view start) {
  std::vector<fs::path> paths;
  for (const std::string& name : prerequisites_in(folder / "headers.d")) {
    if (name.starts_with(start)) paths.push_back(fs::weakly_canonical(folder / name));
  }
  return paths;
}

}  // namespace

std::vector<fs::path> Compilation::headers() const { return headers_from(folder.path(), ""); }

std::vector<fs::path> Compilation::headers_beside() const {
  std::vector<fs::path> paths = headers_from(folder.path(), "beside/");
  std::ranges::copy(headers_from(folder.path(), "../"), std::back_inserter(paths));
  return paths;
}

std::string Compilation::ptx() const {
  std::string text;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    if (entry.path().extension() == ".ptx") text += read_file(entry);
  }
  return text;
}

std::vector<std::string> Compilation::imports() const try {
  return sim::ptx::ElfFile(read_file(output())).dynamic_symbols().imports;
} catch (const sim::Unsupported&) {
  throw CourseError(output().string() + " is not a whole 64-bit ELF library.");
}

std::string Compilation::steps() const {
  std::string text;
  for (Arguments arguments : commands) {
    arguments.emplace_back("--dryrun");
    text += run(nvcc_command(arguments, folder.path())).output;
  }
  return text;
}

Compilation compile_module(const Course& course, const Exercise& exercise, const fs::path& source,
                           CompileOptions options) {
  Compilation compilation;
  fs::create_directory_symlink(fs::absolute(exercise.folder),
                               compilation.folder.path() / "exercise");
  require_parts(course, exercise.libraries);
  append(options.libraries, exercise.libraries);
  NvccJob job;
  job.flags = exercise.nvcc_flags;
  // With api.hpp included, a wrong return type is an error here and not a crash later.
  append(job.flags, {"-Iexercise", "-include", "api.hpp"});
  // Modules share a process. Each must keep its own functions and its own static variables.
  append(job.flags, {"-shared", "-Xlinker=-Bsymbolic", "-Xcompiler=-fno-gnu-unique", "--keep"});
  job.source_flags = {"-MD", "-MF", "headers.d"};
  for (const std::string& name : exercise.sources)
    job.further_sources.push_back("exercise/" + name);
  const Course target = course.from_capability(exercise.capability);
  std::optional<ModuleCache> cache;
  if (options.is_cached) cache.emplace(target, exercise, source, options);
  compile(target, source, std::move(options), std::move(job), exercise.allowed_options, compilation,
          cache);
  return compilation;
}

}  // namespace kernelcraft
