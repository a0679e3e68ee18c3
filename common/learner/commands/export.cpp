// Makes a Python package in which answers are PyTorch operators.

#include <algorithm>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/answer.hpp"
#include "learner/commands/commands.hpp"
#include "learner/pytorch/operator_sources.hpp"

namespace kernelcraft {
namespace {

constexpr const char* kOperatorFile = "operator.toml";
constexpr const char* kPythonPackage = "kernelcraft_ops";
constexpr const char* kExportMark = "# Written by ./course export";

OperatorTable operator_of(const Context& context, const Exercise& exercise) {
  const fs::path file = exercise.folder / kOperatorFile;
  if (fs::exists(file)) return read_operator_table(file);
  std::vector<std::string> ids;
  for (const Exercise& each : all_exercises(context.course.root)) {
    if (fs::exists(each.folder / kOperatorFile)) ids.push_back(each.id);
  }
  throw CourseError(fmt::format("{} cannot be exported, because it has no operator.toml.{}",
                                exercise.id,
                                ids.empty() ? "" : " These can: " + join(ids, ", ") + "."));
}

void require_room_for_package(const fs::path& out) {
  if (out.empty()) throw CourseError("--out needs the name of a folder.");
  if (!fs::exists(out) || (fs::is_directory(out) && fs::is_empty(out))) return;
  const fs::path project = out / "pyproject.toml";
  if (fs::is_regular_file(project) && read_file(project).starts_with(kExportMark)) return;
  throw CourseError(
      fmt::format("{} is neither empty nor an earlier export. Name a new folder.", shown(out)));
}

// The library finds the CUDA runtime where the course does, unless PyTorch has loaded one.
Answer compile_operator(const Course& course, const Exercise& exercise, const fs::path& source,
                        const OperatorTable& table) {
  const TempDir folder;
  write_file(folder.path() / "entry.cuh", entry_header(table));
  const std::string run_path = course.cuda_library_dir.string();
  return compile_without_rules(
      course, exercise, source,
      {.extra_flags = {"-include", folder.path() / "entry.cuh", "-Xlinker", "-rpath=" + run_path}});
}

// Empty if the answer can be exported.
std::string obstacle_in(const Answer& answer, const std::string& function) {
  if (!answer.can_run()) return "does not compile.\n" + answer.compilation.diagnostics;
  const std::string mangled = fmt::format("_Z{}{}", function.size(), function);
  const auto is_function = [&](const std::string& name) { return name.starts_with(mangled); };
  if (std::ranges::none_of(answer.compilation.imports(), is_function)) return "";
  return fmt::format("does not define {} as api.hpp declares it.", function);
}

}  // namespace

int export_command(const Context& context, const std::vector<std::string>& ids, bool solutions,
                   const std::filesystem::path& out) {
  require_room_for_package(out);
  std::vector<std::pair<Exercise, OperatorTable>> chosen;
  for (const Exercise& exercise : select_exercises(context.course.root, ids))
    chosen.emplace_back(exercise, operator_of(context, exercise));

  std::map<std::string, std::string> files;
  std::string summary;
  for (const auto& [exercise, table] : chosen) {
    const fs::path source = chosen_source(context, exercise, {.id = {}, .solution = solutions});
    Activity activity("Compiling " + exercise.id);
    activity.update(printable(shown(source)));
    const Answer answer = compile_operator(context.course, exercise, source, table);
    if (const std::string obstacle = obstacle_in(answer, table.function); !obstacle.empty()) {
      notify(printable(fmt::format("Nothing was exported: {} {}", shown(source), obstacle)));
      return kExitFailed;
    }
    const std::string module = "op_" + table.function;
    files[module + ".py"] = operator_module(table);
    files[module + ".bin"] = read_file(answer.compilation.output());
    files["__init__.py"] += fmt::format("from .{} import {}\n", module, table.function);

    const bool has_passed =
        solutions || context.progress.read()[exercise.id].state == State::passed;
    summary += fmt::format("  {}.{}  from {}{}\n", kPythonPackage, table.function, shown(source),
                           has_passed ? "" : ", which has not passed its check");
  }

  const fs::path templates = context.course.root / "tools/export";
  files["bridge.py"] = read_file(templates / "bridge.py");
  write_file(out / "pyproject.toml",
             fmt::format("{}\n{}", kExportMark, read_file(templates / "pyproject.toml.in")));
  for (const auto& [name, content] : files) write_file(out / kPythonPackage / name, content);
  show(fmt::format("{}\nInstall them where PyTorch is: pip install {}\n", printable(summary),
                   printable(shell_quote((fs::path(".") / shown(out)).string()))));
  return kExitPassed;
}

}  // namespace kernelcraft
