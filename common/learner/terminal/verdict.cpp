#include "learner/terminal/verdict.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/course.hpp"

namespace kernelcraft {
namespace {

constexpr int kDetailIndent = 8;
constexpr std::size_t kOutputLines = 20;
constexpr std::size_t kOutputLinesOfOneCase = 1000;

std::string render_timing(const Timing& timing) {
  return fmt::format("{} ms (median of {}, spread {:.0f}%)", figure(timing.ms), timing.samples,
                     100 * timing.spread);
}

std::string render_speed(const Speed& speed) {
  std::string text = fmt::format("problem   {}\nbaseline  {}\nyours     {}\nspeedup   {}x",
                                 speed.shape, render_timing(speed.baseline),
                                 render_timing(speed.answer), figure(speed.speedup()));
  if (speed.required) {
    text += fmt::format(" (pass {}x, gold {}x)", figure(*speed.required), figure(*speed.gold));
  }
  if (const auto& rate = speed.throughput) {
    text +=
        fmt::format("\nrate      {} {}, {:.0f}% of the {} measured on this GPU", figure(rate->rate),
                    rate->unit, 100 * rate->rate / rate->ceiling, figure(rate->ceiling));
  }
  if (speed.implausible) text += "\nThat is more than the hardware can do, so it is flagged.";
  return text;
}

std::string render_estimate(const Estimate& estimate) {
  std::string text = fmt::format(
      "Estimated for the {}, and not measured:\nproblem   {}\nbaseline  about {} ms\n"
      "yours     {} {} ms, {}\nspeedup   {}",
      estimate.gpu, estimate.answer.shape, figure(estimate.baseline_ms),
      estimate.is_partial() ? "over" : "about", figure(estimate.answer.ms),
      describe_bound(estimate.answer), describe_speedup(estimate));
  if (estimate.required && estimate.gold) {
    text += fmt::format("\nmarks     pass {}x, gold {}x. Only a GPU awards gold.",
                        figure(*estimate.required), figure(*estimate.gold));
  }
  return text;
}

// A finding starts with a file's bare name and a line. An editor needs the path to follow it.
std::string with_paths(const std::string& message, const std::filesystem::path& source) {
  std::string text;
  for (const std::string_view line : split_lines(message)) {
    const std::string_view name = line.substr(0, line.find(':'));
    const std::filesystem::path file = source.parent_path() / name;
    std::error_code not_a_name;
    const bool is_place =
        name != line && !contains(name, "/") && std::filesystem::is_regular_file(file, not_a_name);
    text.append(is_place ? shown(file) : name).append(line.substr(name.size())).append("\n");
  }
  return text;
}

std::string render_output(const Result& result) {
  const std::vector<std::string_view> lines = split_lines(result.output);
  const std::size_t most = result.only_case.empty() ? kOutputLines : kOutputLinesOfOneCase;
  std::string text = "\nYour code printed:\n";
  if (const auto& call = result.failed_call; call && !call->test_case.empty())
    text = fmt::format("\nYour code printed, in the call with {}:\n", printable(call->size));
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
    text += indented(printable(lines[i].substr(0, 200)), 2);
  }
  if (lines.size() > most) text += "  ... and more\n";
  return text;
}

}  // namespace

std::string render_conclusion(const Result& result, const Style& style) {
  const Status status = result.status();
  if (status == Status::failed) {
    std::string text =
        fmt::format("{} Repeat this run: {}", style.of(status, "Failed."), result.repeat_command);
    if (!result.case_command.empty() && result.only_case.empty())
      text += "\nRun only what failed: " + printable(result.case_command);
    return text;
  }
  if (result.was_disturbed()) {
    return style.of(status, "No verdict.") +
           " Nothing failed, but speed could not be measured. Check again when the GPU is free, "
           "or add --backend sim.";
  }
  if (status == Status::skipped && result.needs_review()) {
    return style.of(status, "Not checked.") +
           " Nothing failed, but the simulator could not run all of it.";
  }
  if (status == Status::skipped) {
    return style.of(status, "Not checked.") + " It compiles, but it could not be run here.";
  }
  if (!result.only_case.empty()) {
    return style.of(status, result.only_size.empty() ? "This case passes." : "This size passes.") +
           " Check without --case to pass the exercise.";
  }
  if (result.earns_gold()) return style.of(status, "Passed, with ") + style.gold("gold.");
  const auto skipped = std::ranges::count_if(result.checks, [](const Check& check) {
    return check.status == Status::skipped && !check.is_advice && !check.estimate;
  });
  if (const Estimate* estimate = result.estimate(); estimate != nullptr && skipped == 0) {
    const bool is_close = estimate->required && !estimate->clears_gate();
    return style.of(status, "Passed.") + (is_close
                                              ? " By the estimate, its speed is close to the mark."
                                              : " Its speed was estimated, and not measured.");
  }
  if (skipped == 0) return style.of(status, "Passed.");
  return fmt::format("{} {} could not be made here.", style.of(status, "Passed."),
                     skipped == 1 ? "One check" : fmt::format("{} checks", skipped));
}

std::string name_as_shown(const Check& check) {
  return check.status == Status::failed || check.is_advice ? "not met: " + check.name : check.name;
}

std::string render_check_line(const Check& check, const Style& style) {
  return fmt::format("  {}  {:<12} {}",
                     check.is_advice ? style.of(Status::skipped, "note") : style.mark(check.status),
                     name_of(check.kind), name_as_shown(check));
}

std::string render_why_simulated(const Result& result) {
  if (result.backend != Backend::sim || result.why_no_gpu.empty()) return "";
  return fmt::format("  Simulated on the CPU, because {}.\n", result.why_no_gpu);
}

std::string render_checks(const Result& result, const Style& style) {
  std::string text;
  std::set<std::string> reasons_given{kEarlierFailure};
  for (const Check& check : result.checks) {
    text += render_check_line(check, style) + "\n";
    const bool is_news =
        check.status != Status::skipped || reasons_given.insert(check.message).second;
    if (is_news)
      text += indented(printable(with_paths(check.message, result.source)), kDetailIndent);
    if (check.speed) text += indented(render_speed(*check.speed), kDetailIndent);
    if (check.estimate)
      text += indented(printable(render_estimate(*check.estimate)), kDetailIndent);
  }
  if (!result.output.empty()) text += render_output(result);
  return text;
}

std::string render_verdict(const Result& result, const Style& style) {
  std::string text =
      fmt::format("{}  {}", style.bold(result.exercise), printable(shown(result.source)));
  if (!result.device.empty()) {
    text += style.dim(fmt::format("  on {}, seed {}", result.device, result.seed));
  }
  text += "\n";
  text += render_why_simulated(result) + render_checks(result, style);
  return text + "\n" + render_conclusion(result, style) + "\n";
}

}  // namespace kernelcraft
