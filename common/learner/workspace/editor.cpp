#include "learner/workspace/editor.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"

namespace kernelcraft {
namespace {

constexpr const char* kClangdSettings = R"(# Written by ./course, once. You may change it.
If:
  PathMatch: '[^/]*\.cuh?'
CompileFlags:
  CompilationDatabase: .editor
Diagnostics:
  UnusedIncludes: None
  ClangTidy:
    Remove: "*"
Completion:
  HeaderInsertion: Never
)";

// Those of the g++ that nvcc uses, which may be one that clang would never find.
std::vector<std::string> host_header_flags(const Course& course) {
  const auto option = std::ranges::find(course.nvcc_flags, "-ccbin");
  if (option == course.nvcc_flags.end()) return {};
  const Exit search = run({.arguments = {option[1], "-E", "-v", "-xc++", "/dev/null"},
                           .environment = {{"LC_ALL", "C"}}});
  std::vector<std::string> flags;
  for (const std::string_view line : split_lines(search.output)) {
    std::error_code not_a_name;
    if (!line.starts_with(" /") || !fs::is_directory(trim(line), not_a_name)) continue;
    flags.emplace_back(contains(line, "/c++") ? "-stdlib++-isystem" : "-idirafter");
    flags.emplace_back(trim(line));
  }
  return flags;
}

// The host's pass sees the kernels' bodies too, so it is the only one that the editor needs.
std::vector<std::string> clang_command(const Course& course) {
  const fs::path headers = fs::weakly_canonical(course.cuda_include_dir);
  const fs::path toolkit =
      fs::exists(headers / "../bin") ? headers / ".." : course.cuda_bin_dir / "..";
  std::vector<std::string> words{
      "clang++",
      "-xcuda",
      "-std=c++20",
      "--cuda-host-only",
      "--cuda-gpu-arch=sm_90a",
      "-fgpu-rdc",
      "-nocudalib",
      "-Wno-unknown-cuda-version",
      "--cuda-path=" + toolkit.string(),
      "-isystem" + (headers / "cccl").string(),
      "-idirafter" + headers.string(),
      "-idirafter" + (course.vendor_prefix / "include").string(),
      "-include" + (course.root / "tools/toolchain/clang_cuda_gaps.cuh").string()};
  std::ranges::copy(host_header_flags(course), std::back_inserter(words));
  words.push_back("-idirafter" + course.codec_include_dir.string());
  return words;
}

}  // namespace

void prepare_editor(const Course& course, const fs::path& workspace, const Exercise& exercise) {
  const fs::path database = workspace / ".editor/compile_commands.json";
  if (!fs::exists(workspace / ".clangd"))
    write_file(workspace / ".clangd", kClangdSettings, IfExists::keep);
  if (fs::exists(database) &&
      fs::last_write_time(database) > fs::last_write_time(course.build_dir / "course.json") &&
      contains(read_file(database), (exercise.folder / "api.hpp").string()))
    return;

  const std::vector<std::string> common = clang_command(course);
  Json commands = Json::array();
  for (const Exercise& each : all_exercises(course.root)) {
    std::vector<std::string> words = common;
    std::ranges::copy_if(each.nvcc_flags, std::back_inserter(words),
                         [](const std::string& flag) { return flag.starts_with("-D"); });
    const std::string file = each.id + ".cu";
    words.insert(words.end(), {"-I" + each.folder.string(),
                               "-include" + (each.folder / "api.hpp").string(), "-c", file});
    commands.push_back({{"directory", workspace.string()}, {"file", file}, {"arguments", words}});
  }
  write_file(database, json_document(commands));
}

}  // namespace kernelcraft
