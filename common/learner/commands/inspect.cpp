// Shows how an answer is compiled, and keeps the files that nvcc makes on the way.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/compile/inspection.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {
namespace {

std::string render_commands(const Compilation& compilation) {
  std::string text;
  for (std::vector<std::string> words : compilation.commands) {
    words.front() = "nvcc";
    for (std::string& word : words) word = shell_quote(word);
    text += fmt::format("  {}\n", join(words, " "));
  }
  return text;
}

std::string render_files(const std::vector<Artefact>& artefacts) {
  std::size_t width = 0;
  for (const Artefact& each : artefacts)
    width = std::max(width, each.path.filename().string().size());
  std::string text;
  for (const auto& [path, description] : artefacts) {
    text += fmt::format("  {:<{}}  {:>5} KiB  {}\n", path.filename().string(), width,
                        (fs::file_size(path) + 1023) / 1024, description);
  }
  return text;
}

}  // namespace

int inspect_command(const Context& context, const AnswerChoice& choice, bool disassemble) {
  const Exercise exercise = chosen_exercise(context, choice.id);
  const Compilation compilation =
      compile_module(context.course, exercise, chosen_source(context, exercise, choice),
                     {.extra_flags = {"-Xptxas=-v"}, .shows_all_diagnostics = true});
  if (compilation.commands.empty()) {
    notify(compilation.diagnostics);
    return kExitFailed;
  }
  const fs::path folder = context.workspace.artefacts_of(exercise);
  const std::vector<Artefact> artefacts =
      keep_artefacts(context.course, compilation, folder, disassemble);

  const Style& style = context.style;
  show(fmt::format("{}\n{}\n", style.bold("Commands"), render_commands(compilation)));
  if (!compilation.diagnostics.empty()) {
    show(fmt::format("{}\n{}\n", style.bold("What the tools said"),
                     indented(printable(compilation.diagnostics), 2)));
  }
  show(fmt::format("{}\n{}", style.bold("Files in " + shown(folder)), render_files(artefacts)));
  if (!disassemble && compilation.succeeded) show("\nAdd --sass for the machine code as text.\n");
  return compilation.succeeded ? kExitPassed : kExitFailed;
}

}  // namespace kernelcraft
