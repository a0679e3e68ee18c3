#include "judge/compile/nvcc_steps.hpp"

#include <algorithm>
#include <csignal>
#include <regex>
#include <sstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr Seconds kTimeLimit{180};
constexpr std::size_t kMostDiagnosticLines = 40;
constexpr int kMostLinesBeforeError = 30;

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
  Arguments call = nvcc_calls(course, {"empty.probe.cu", "probe.so", {"-shared"}}).front();
  call.insert(call.begin(), course.nvcc);
  const Exit probe = course.run_stage(nvcc_command(call, folder), Stage::compiler);
  if (probe.succeeded()) return;
  throw CourseError(fmt::format(
      "nvcc cannot compile even an empty kernel. Run ./course doctor.\n{}", probe.output));
}

// Turns nvcc's "name(line): " into the real path and ":line: ", of which editors make a link.
std::string with_real_path(const std::string& line, const Compilation& compilation) {
  static const std::regex kPlace(R"(^(In file included from )?(\S[^:(]*)(?:\((\d+)\))?:)");
  std::smatch place;
  if (!std::regex_search(line, place, kPlace)) return line;
  const fs::path file = compilation.folder.path() / place.str(2);
  std::error_code not_a_name;
  if (!fs::is_regular_file(file, not_a_name)) return line;
  const auto source = compilation.sources.find(place.str(2));
  const fs::path real = source != compilation.sources.end() ? source->second : fs::canonical(file);
  return fmt::format("{}{}{}:{}", place.str(1), shown(real),
                     place[3].matched ? fmt::format(":{}", place.str(3)) : "",
                     place.suffix().str());
}

std::string tidy_diagnostics(const std::string& output, const Compilation& compilation,
                             bool keeps_all) {
  std::vector<std::string> lines;
  std::vector<std::string_view> all = split_lines(output);
  // Warnings must not push the first error out of sight.
  const auto error = std::ranges::find_if(all, [](std::string_view line) {
    return contains(line, "error:") || contains(line, "error #") ||
           contains(line, "ndefined reference");
  });
  if (!keeps_all && error != all.end() && error - all.begin() > kMostLinesBeforeError)
    all.erase(all.begin(), error);
  for (const std::string_view line : all) {
    if (contains(line, "detected in the compilation of") || line.starts_with("Remark:")) continue;
    if (line.empty() && (lines.empty() || lines.back().empty())) continue;
    if (!keeps_all && lines.size() == kMostDiagnosticLines) {
      lines.emplace_back(
          compilation.succeeded
              ? "... and more warnings."
              : "... and more. Mend the first error first: the rest often follow from it.");
      break;
    }
    lines.push_back(with_real_path(std::string(line.substr(0, 400)), compilation));
  }
  return std::string(trim(join(lines, "\n")));
}

std::string render(const OptionLines::Remark& remark, const char* severity,
                   const fs::path& source) {
  return fmt::format("{}:{}: {}: {}", shown(source), remark.line, severity, remark.text);
}

}  // namespace

void append(Arguments& list, const Arguments& more) {
  list.insert(list.end(), more.begin(), more.end());
}

std::optional<OptionLines> take_source(const fs::path& source, const std::string& copy_name,
                                       const std::vector<std::string>& allowed_options,
                                       Compilation& compilation) {
  const auto refuse = [&](std::string why) {
    compilation.diagnostics = std::move(why);
    return std::nullopt;
  };
  if (!fs::is_regular_file(source)) {
    throw CourseError(fmt::format("{} {}.", shown(source),
                                  fs::exists(source) ? "is not a file" : "does not exist"));
  }
  if (fs::file_size(source) > kLargestSourceBytes) {
    return refuse(
        fmt::format("{} is larger than the limit of 1 MiB for a source file.", shown(source)));
  }
  const std::string text = normalize_text(read_file(source));
  if (text.find('\0') != std::string::npos) {
    return refuse(
        fmt::format("{} is not a text file. Save the source as plain text.", shown(source)));
  }
  write_file(compilation.folder.path() / copy_name, text);
  compilation.sources[copy_name] = source;
  OptionLines asked = read_option_lines(text, allowed_options);
  if (asked.error) return refuse(render(*asked.error, "error", source));
  for (const auto& each : asked.warnings)
    compilation.diagnostics += render(each, "warning", source) + "\n";
  return asked;
}

Arguments vendor_flags(const Course& course, const fs::path& folder) {
  fs::create_directory_symlink(course.vendor_prefix, folder / "vendor");
  fs::create_directory(folder / "codecs");
  fs::create_directory_symlink(course.codec_include_dir / "ffnvcodec", folder / "codecs/ffnvcodec");
  return {"-Lvendor/lib", "-Xcompiler=-idirafter,vendor/include,-idirafter,codecs"};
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

void run_calls(const Course& course, const std::string& nvcc, const std::vector<Arguments>& calls,
               Compilation& compilation, Exit& exit) {
  for (Arguments arguments : calls) {
    arguments.insert(arguments.begin(), nvcc);
    const std::string earlier_output = exit.output;
    exit = course.run_stage(nvcc_command(arguments, compilation.folder.path()), Stage::compiler);
    exit.output.insert(0, earlier_output);
    compilation.commands.push_back(std::move(arguments));
    if (!exit.succeeded()) return;
  }
}

void conclude(const Course& course, const Exit& exit, bool shows_all_diagnostics,
              Compilation& compilation) {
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
  if (!exit.succeeded()) require_working_toolchain(course, compilation.folder.path(), exit);
  compilation.diagnostics =
      tidy_diagnostics(compilation.diagnostics + exit.output, compilation, shows_all_diagnostics);
}

std::vector<std::string> prerequisites_in(const fs::path& rule_file) {
  // The target, a colon, then names with their spaces escaped.
  const std::string rule = replace_all(read_file(rule_file), "\\\n", " ");
  std::istringstream words(replace_all(rule.substr(rule.find(':') + 1), "\\ ", "\x01"));
  std::vector<std::string> names;
  for (std::string name; words >> name;) names.push_back(replace_all(name, "\x01", " "));
  return names;
}

}  // namespace kernelcraft
