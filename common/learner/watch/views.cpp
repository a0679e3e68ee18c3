#include "learner/watch/views.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft {
namespace {

// Breaks a command before its options, as a shell allows, so that it can be copied from the screen.
std::string broken_command(std::string_view command, int columns) {
  std::string text;
  std::string line = " ";
  std::string option;
  bool is_quoted = false;
  for (std::size_t at = 0; at <= command.size(); ++at) {
    if (at == command.size() || (!is_quoted && command.substr(at).starts_with(" --"))) {
      if (line.size() > 1 && std::ssize(line + option) + 3 > columns)
        text += std::exchange(line, "   ") + " \\\n";
      line += " " + std::exchange(option, "");
    } else {
      option += command[at];
      if (command[at] == '\'' && (is_quoted || !option.ends_with("\\'"))) is_quoted = !is_quoted;
    }
  }
  return printable(text + line + "\n");
}

}  // namespace

std::string verdict_headline(const Result& result, const Style& style) {
  const std::string place =
      result.device.empty() ? "" : fmt::format(" On {}, seed {}.", result.device, result.seed);
  if (result.status() == Status::failed)
    return style.of(Status::failed, "Failed.") + style.dim(place) + "\n";
  const char* next = result.status() == Status::passed ? " Press n for the next exercise." : "";
  return render_conclusion(result, style) + next + "\n" +
         (place.empty() ? "" : " " + style.dim(place) + "\n");
}

std::string verdict_details(const Result& result, const Style& style, int columns) {
  const std::string why_simulated = render_why_simulated(result);
  if (result.status() != Status::failed) return why_simulated + render_checks(result, style);

  Result failures = result;
  Result rest = result;
  rest.output.clear();
  std::erase_if(failures.checks, [](const Check& check) { return check.status != Status::failed; });
  std::erase_if(rest.checks, [](const Check& check) { return check.status == Status::failed; });
  const std::size_t skipped = std::erase_if(rest.checks, [](const Check& check) {
    return check.status == Status::skipped && !check.is_advice && !check.estimate;
  });

  std::string text = render_checks(failures, style) + "\n";
  if (skipped > 0) {
    text += fmt::format("  {}  {} not run\n", style.mark(Status::skipped),
                        counted(skipped, "check") + (skipped == 1 ? " was" : " were"));
  }
  text += render_checks(rest, style) + why_simulated + "\nRepeat this run:\n" +
          broken_command(result.repeat_command, columns);
  if (!result.case_command.empty())
    text += "Run only what failed:\n" + broken_command(result.case_command, columns);
  return text;
}

std::string unwrapped(std::string_view text) {
  std::string joined;
  bool is_open = false;
  for (const std::string_view line : split_lines(text)) {
    const bool is_prose = !line.empty() && line.front() != ' ';
    if (!joined.empty()) joined += is_open && is_prose ? ' ' : '\n';
    joined += line;
    is_open = is_prose;
  }
  return joined;
}

}  // namespace kernelcraft
