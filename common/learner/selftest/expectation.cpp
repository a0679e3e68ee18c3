#include "learner/selftest/expectation.hpp"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "learner/selftest/mistakes.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft {
namespace {

std::optional<std::string> statement(const std::string& text, const std::string& label) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex("// " + label + R"(: (\w+: .+))"))) return {};
  return match[1];
}

Expectation parse(const fs::path& source, const std::string& verdict) {
  const std::size_t colon = verdict.find(": ");
  const std::optional<Kind> kind = kind_named(verdict.substr(0, colon));
  if (!kind) throw CourseError(source.string() + " needs a line \"// expect: KIND: PHRASE\".");
  return {source, kind, verdict.substr(colon + 2)};
}

Expectation stated_in(const fs::path& source) {
  const std::string text = normalize_text(read_file(source));
  Expectation expected = parse(source, statement(text, "expect").value_or(""));
  expected.on_simulator = statement(text, "on sim");
  expected.needs_all_sizes = contains(text, "// needs all sizes");
  return expected;
}

bool fails_as_expected(const Result& result, const Expectation& expected) {
  // Where no gate is applied, the efficiency checks stand in for it.
  const bool by_counts = expected.fails == Kind::speed && !result.was_gated();
  return std::ranges::any_of(result.checks, [&](const Check& check) {
    if (check.status != Status::failed) return false;
    if (by_counts) return check.kind == Kind::efficiency;
    // A file that does not compile is no evidence that a rule works.
    const bool is_meant = check.name != "compiles" || !expected.phrase.empty();
    return check.kind == expected.fails && is_meant && contains(check.message, expected.phrase);
  });
}

TestOutcome unexpected(const Result& result, const std::string& expected) {
  return {Status::failed,
          fmt::format("Expected {} for {}, but with seed {}:\n{}", expected, shown(result.source),
                      result.seed, render_verdict(result, Style(false)))};
}

}  // namespace

std::vector<Expectation> expectations_for(const fs::path& root, const Exercise& exercise) {
  std::vector<Expectation> all;
  for (const Base& right : right_answers_of(root, exercise)) {
    all.push_back({.source = right.source,
                   .may_be_slow = contains(read_file(right.source), "// may be too slow")});
  }
  all.push_back({exercise.starter(), exercise.starter_fails});
  const fs::path folder = mistakes_file(root, exercise).parent_path();
  for (const fs::path& source : sources_in(folder)) all.push_back(stated_in(source));
  for (const WrongAnswer& wrong : read_mistakes(root, exercise).wrong) {
    Expectation& expected = all.emplace_back(parse(folder / wrong.name, wrong.verdict));
    expected.on_simulator = wrong.on_simulator;
    expected.needs_all_sizes = wrong.needs_all_sizes;
    expected.text = wrong.text;
  }
  return all;
}

fs::path file_of(const Course& course, const Exercise& exercise, const Expectation& expected) {
  if (!expected.text) return expected.source;
  fs::path file = course.build_dir / "wrong" / exercise.id / expected.source.filename();
  write_file(file += ".cu", *expected.text);
  return file;
}

TestOutcome compare(const Result& result, const Expectation& expected) {
  if (result.status() == Status::skipped) {
    if (result.needs_review()) return unexpected(result, "the simulator to execute it");
    return {Status::skipped, "It compiles. " + result.why_skipped()};
  }
  if (expected.is_resized) {
    if (result.shows_a_mistake()) return {Status::skipped, "It is not right with this size."};
    return {Status::passed, "is right"};
  }
  if (expected.is_rung) {
    if (result.shows_a_mistake()) return unexpected(result, "right results");
    return {Status::passed, "is right"};
  }
  if (!expected.fails) {
    const auto fails = [&](const Check& check) {
      return check.status == Status::failed && !(expected.may_be_slow && check.kind == Kind::speed);
    };
    if (std::ranges::any_of(result.checks, fails)) return unexpected(result, "a pass");
    // The simulator's limits must let every right answer through, whatever its time.
    const bool is_doubted = std::ranges::any_of(
        result.checks, [](const Check& check) { return check.is_advice || check.needs_review; });
    if (is_doubted) return unexpected(result, "a pass on the simulator too");
    const Speed* speed = result.speed();
    if (speed == nullptr) return {Status::passed, "passes"};
    return {Status::passed,
            fmt::format("{} at {}x", result.status() == Status::failed ? "is too slow" : "passes",
                        figure(speed->speedup()))};
  }

  if (result.backend == Backend::sim && expected.on_simulator) {
    return compare(result, parse(expected.source, *expected.on_simulator));
  }
  if (fails_as_expected(result, expected)) {
    const bool is_slow = expected.fails == Kind::speed;
    return {Status::passed, fmt::format("fails {}", name_of(is_slow ? result.first_failure()->kind
                                                                    : *expected.fails))};
  }
  return unexpected(result, fmt::format("a failed {} check that says \"{}\"",
                                        name_of(*expected.fails), expected.phrase));
}

}  // namespace kernelcraft
