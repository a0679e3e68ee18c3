#include "judge/compile/nvcc.hpp"

#include <algorithm>
#include <csignal>
#include <regex>
#include <sstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/module_cache.hpp"
#include "judge/compile/nvcc_calls.hpp"
#include "judge/compile/vendor.hpp"
#include "ptx/elf.hpp"

// nvcc passes file names through a shell, and splits options at commas. So it only ever sees plain
// names inside a private folder: a copy of the source, and links to the folders around it.

namespace kernelcraft {
namespace {

constexpr Seconds kTimeLimit{180};
constexpr std::size_t kMostDiagnosticLines = 40;

void append(std::vector<std::string>& list, const std::vector<std::string>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// nvcc names its intermediate files after the source, so no two sources may share a name.
std::string copy_name_for(const fs::path& source, const std::vector<std::string>& further_sources) {
  const std::string name = source.stem().string() + ".cu";
  const bool is_taken = std::ranges::any_of(
      further_sources, [&](const fs::path& other) { return other.filename() == name; });
  const bool is_plain = std::regex_match(name, std::regex(R"(\w[\w.-]{0,80}\.cu)"));
  return is_plain && !is_taken ? name : "answer.cu";
}

// Why the file is not worth handing to nvcc, if so. Otherwise it is copied to `copy`.
std::optional<std::string> copy_source(const fs::path& source, const fs::path& copy) {
  if (!fs::is_regular_file(source)) {
    throw CourseError(fmt::format("{} {}.", shown(source),
                                  fs::exists(source) ? "is not a file" : "does not exist"));
  }
  if (fs::file_size(source) > kLargestSourceBytes) {
    return fmt::format("{} is larger than the limit of 1 MiB for a source file.", shown(source));
  }
  const std::string text = normalize_text(read_file(source));
  if (text.find('\0') != std::string::npos) {
    return fmt::format("{} is not a text file. Save the source as plain text.", shown(source));
  }
  write_file(copy, text);
  return std::nullopt;
}

// These folders come after the toolkit's, so that they cannot replace its headers.
std::vector<std::string> library_flags(const Course& course, const fs::path& folder,
                                       const std::vector<std::string>& libraries) {
  fs::create_directory_symlink(course.vendor_prefix, folder / "vendor");
  fs::create_directory(folder / "codecs");
  fs::create_directory_symlink(course.codec_include_dir / "ffnvcodec", folder / "codecs/ffnvcodec");
  std::vector<std::string> flags{"-Lvendor/lib",
                                 "-Xcompiler=-idirafter,vendor/include,-idirafter,codecs"};
  for (const std::string& library : libraries) {
    // If it cannot be had, the compiler's message about the header says so.
    obtain(course, library);
    append(flags, link_flags_for(library));
  }
  return flags;
}

// Without the toolkit's stub, the simulator's stand-in for the driver or the driver itself will do.
Arguments driver_flags(const Course& course, const fs::path& folder) {
  if (fs::exists(course.cuda_library_dir / "stubs/libcuda.so")) return {"-lcuda"};
  fs::create_directory_symlink(course.build_dir / "common/sim", folder / "simulator");
  return {"-Lsimulator", "-l:libcuda.so.1"};
}

Command nvcc_command(const Arguments& arguments, const fs::path& folder) {
  return {.arguments = arguments,
          .directory = folder,
          .environment = {{"TMPDIR", "."},
                          {"LC_ALL", "C"},
                          {"NVCC_PREPEND_FLAGS", ""},
                          {"NVCC_APPEND_FLAGS", ""}},
          .time_limit = kTimeLimit};
}

// Stops at the first call that fails. The output is that of all.
Exit run_job(const Course& course, const NvccJob& job, const fs::path& folder,
             std::vector<Arguments>& commands) {
  const std::string nvcc = nvcc_for(course, job, folder);
  Exit exit;
  for (Arguments arguments : nvcc_calls(course, job)) {
    arguments.insert(arguments.begin(), nvcc);
    const std::string earlier_output = exit.output;
    exit = course.run_stage(nvcc_command(commands.emplace_back(std::move(arguments)), folder),
                            Stage::compiler);
    exit.output.insert(0, earlier_output);
    if (!exit.succeeded()) break;
  }
  return exit;
}

// A learner must not be blamed for a full disk or a host compiler that nvcc refuses.
void require_working_toolchain(const Course& course, const fs::path& folder, const Exit& failure) {
  if (contains(failure.output, "No space left on device")) {
    throw CourseError(fmt::format("The disk that holds {} is full.", folder.string()));
  }
  if (contains(failure.output, "detected in the compilation of")) return;
  if (contains(failure.output, "linker library load error")) {
    throw CourseError(
        "This CUDA toolkit cannot optimise when it links, because it lacks nvvm/lib64/libnvvm.so. "
        "Set KERNELCRAFT_CUDA=13.0, or 12.9 for an older driver, to have a whole one installed.");
  }
  if (failure.signal == SIGKILL || contains(failure.output, "died due to signal 9") ||
      contains(failure.output, "Killed signal terminated")) {
    throw CourseError("The system stopped nvcc, probably for lack of memory. Try again.");
  }
  write_file(folder / "empty.probe.cu", "__global__ void kernel() {}\n");
  std::vector<Arguments> commands;
  const Exit probe = run_job(course, {"empty.probe.cu", "probe.so", {"-shared"}}, folder, commands);
  if (probe.succeeded()) return;
  throw CourseError(fmt::format(
      "nvcc cannot compile even an empty kernel. Run ./course doctor.\n{}", probe.output));
}

// Turns nvcc's "name(line): " into the real path and ":line: ", of which editors make a link.
std::string with_real_path(const std::string& line, const fs::path& folder, const fs::path& source,
                           const std::string& copy_name) {
  static const std::regex kPlace(R"(^(In file included from )?(\S[^:(]*)(?:\((\d+)\))?:)");
  std::smatch place;
  if (!std::regex_search(line, place, kPlace)) return line;
  const fs::path name = place.str(2);
  std::error_code not_a_name;
  if (!fs::is_regular_file(folder / name, not_a_name)) return line;
  const fs::path real = name == copy_name ? source : fs::canonical(folder / name);
  return fmt::format("{}{}{}:{}", place.str(1), shown(real),
                     place[3].matched ? fmt::format(":{}", place.str(3)) : "",
                     place.suffix().str());
}

std::string tidy_diagnostics(const std::string& output, const fs::path& folder,
                             const fs::path& source, const std::string& copy_name, bool keeps_all) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(output)) {
    if (contains(line, "detected in the compilation of") || line.starts_with("Remark:")) continue;
    if (line.empty() && (lines.empty() || lines.back().empty())) continue;
    if (!keeps_all && lines.size() == kMostDiagnosticLines) {
      lines.emplace_back(
          "... and more. Mend the first error first: the rest often follow from it.");
      break;
    }
    lines.push_back(with_real_path(std::string(line.substr(0, 400)), folder, source, copy_name));
  }
  return std::string(trim(join(lines, "\n")));
}

std::string render(const OptionLines::Remark& remark, const char* severity,
                   const fs::path& source) {
  return fmt::format("{}:{}: {}: {}", shown(source), remark.line, severity, remark.text);
}

// `job` comes with what is particular to a module or a program.
void compile(const Course& course, const fs::path& source, CompileOptions options, NvccJob job,
             const std::vector<std::string>& allowed_options, Compilation& compilation,
             const std::optional<ModuleCache>& cache = std::nullopt) {
  const fs::path& folder = compilation.folder.path();
  job.source = copy_name_for(source, job.further_sources);
  job.output = compilation.output().filename();
  if (const auto refusal = copy_source(source, folder / job.source)) {
    compilation.diagnostics = *refusal;
    return;
  }
  const std::string text = read_file(folder / job.source);
  job.asked = read_option_lines(text, allowed_options);
  if (job.asked.error) {
    compilation.diagnostics = render(*job.asked.error, "error", source);
    return;
  }
  fs::create_directory_symlink(fs::absolute(source).parent_path(), folder / "beside");
  job.source_flags.emplace_back("-Xcompiler=-iquote,beside");
  append(job.flags, options.extra_flags);
  if (options.link_driver && includes_driver_api(text))
    append(job.flags, driver_flags(course, folder));
  if (options.link_vendor_libraries) append(options.libraries, libraries_included_by(text));
  append(job.flags, library_flags(course, folder, options.libraries));
  if (cache && cache->restore(compilation)) return;

  const Exit exit = run_job(course, job, folder, compilation.commands);
  compilation.succeeded = exit.succeeded();
  if (exit.passed_limit) {
    compilation.diagnostics = fmt::format("nvcc passed the limit of {}.", *exit.passed_limit);
    return;
  }
  if (exit.timed_out) {
    compilation.diagnostics = fmt::format("nvcc did not finish in {} s.", kTimeLimit.count());
    return;
  }
  compilation.failed_to_link = !exit.succeeded() && (contains(exit.output, "nvlink error") ||
                                                     contains(exit.output, "Unresolved extern"));
  if (!exit.succeeded()) require_working_toolchain(course, folder, exit);
  std::string warnings;
  for (const auto& each : job.asked.warnings) warnings += render(each, "warning", source) + "\n";
  compilation.diagnostics = tidy_diagnostics(warnings + exit.output, folder, source, job.source,
                                             options.shows_all_diagnostics);
  if (cache && compilation.succeeded) cache->store(compilation);
}

std::vector<fs::path> headers_from(const fs::path& folder, std::string_view start) {
  // A rule for make: the target, a colon, then names with their spaces escaped.
  std::string rule = replace_all(read_file(folder / "headers.d"), "\\\n", " ");
  std::istringstream names(replace_all(rule.substr(rule.find(':') + 1), "\\ ", "\x01"));
  std::vector<fs::path> paths;
  for (std::string name; names >> name;) {
    if (name.starts_with(start))
      paths.push_back(fs::weakly_canonical(folder / replace_all(name, "\x01", " ")));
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

Compilation compile_program(const Course& course, const fs::path& source) {
  Compilation compilation;
  // The simulator stands in for some functions of other libraries too, so it must come first.
  CompileOptions options{
      .extra_flags = {"-ldl", "-lpthread", "-Xlinker=--no-as-needed", "-lcudart", "--keep"},
      .link_vendor_libraries = true,
      .link_driver = true};
  compile(course, source, options, {}, known_nvcc_options(), compilation);
  if (!compilation.succeeded &&
      contains(compilation.diagnostics, "undefined reference to `main'")) {
    compilation.diagnostics = fmt::format(
        "{} has no main(), so it is not a program. An exercise's file is run by ./course check.",
        shown(source));
  }
  // Launching from a kernel needs relocatable code, which costs other programs some speed.
  if (!compilation.succeeded && contains(compilation.diagnostics, "separate compilation")) {
    compilation = {};
    options.extra_flags.emplace_back("-rdc=true");
    compile(course, source, options, {}, known_nvcc_options(), compilation);
  }
  return compilation;
}

}  // namespace kernelcraft
