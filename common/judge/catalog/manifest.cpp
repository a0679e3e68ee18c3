#include "judge/catalog/manifest.hpp"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/catalog/nvcc_options.hpp"
#include "judge/catalog/toml_section.hpp"

namespace kernelcraft {
namespace {

constexpr int kSchema = 1;
constexpr std::size_t kMostHints = 3;

void read_speed(const Section& speed, Exercise& exercise) {
  speed.allow_only({"min_speedup", "peer"});
  exercise.is_timed = true;
  if (speed.has("min_speedup")) exercise.min_speedup = speed.number("min_speedup", 1.2, 1e6);
  if (speed.has("peer")) exercise.peer_name = speed.text("peer");
}

std::vector<std::string> read_names(const Section& needs, std::string_view key,
                                    const std::vector<std::string>& known) {
  if (!needs.has(key)) return {};
  std::vector<std::string> names = needs.texts(key);
  for (const std::string& name : names) {
    needs.require(std::ranges::count(known, name) > 0, key, "chosen from " + join(known, ", "));
  }
  return names;
}

void read_needs(const Section& needs, Exercise& exercise) {
  needs.allow_only({"capability", "libraries"});
  if (needs.has("capability")) {
    const std::optional<Capability> needed = parse_capability(needs.text("capability"));
    needs.require(needed.has_value(), "capability",
                  R"(a compute capability in quotes, such as "8.0", or "9.0a" for 9.0 alone)");
    exercise.capability = {*needed};
  }
  exercise.libraries =
      read_names(needs, "libraries", {kFetchedLibraries.begin(), kFetchedLibraries.end()});
}

PtxRule read_ptx_rule(const Section& rule, bool forbids) {
  const bool is_about_calls = rule.has("function");
  const char* key = is_about_calls ? "function" : "pattern";
  rule.allow_only({key, "message"});
  try {
    [[maybe_unused]] const std::regex compiled(rule.text(key));
  } catch (const std::regex_error&) {
    rule.require(false, key, "a regular expression");
  }
  return {rule.text(key), rule.text("message"), is_about_calls, forbids};
}

void read_build(const Section& build, Exercise& exercise) {
  build.allow_only({"nvcc_flags", "options", "sources", "must_use", "must_not_use", "host_only",
                    "cub_and_thrust"});
  if (build.has("cub_and_thrust")) exercise.allows_cub_and_thrust = build.truth("cub_and_thrust");
  if (build.has("host_only")) exercise.is_host_only = build.truth("host_only");
  if (build.has("nvcc_flags")) exercise.nvcc_flags = build.texts("nvcc_flags");
  exercise.allowed_options = read_names(build, "options", known_nvcc_options());
  if (build.has("sources")) exercise.sources = build.texts("sources");
  for (const std::string& name : exercise.sources) {
    build.require(
        std::regex_match(name, std::regex(R"(\w+\.cu)")) && fs::exists(exercise.folder / name),
        "sources", "names of .cu files in the exercise's folder");
  }
  for (const std::string_view key : {"must_use", "must_not_use"}) {
    if (!build.has(key)) continue;
    for (const Section& rule : build.sections(key)) {
      exercise.ptx_rules.push_back(read_ptx_rule(rule, key == "must_not_use"));
    }
  }
}

}  // namespace

Exercise read_manifest(const fs::path& folder) {
  const toml::table table = parse_toml(folder / "exercise.toml");
  const Section top(table);
  top.require_schema(kSchema);
  top.allow_only({"schema", "title", "order", "points", "starter_fails", "hints", "data", "needs",
                  "speed", "limits", "build"});

  Exercise exercise;
  exercise.folder = folder;
  exercise.id = folder.filename();
  exercise.chapter = folder.parent_path().filename();
  exercise.title = top.text("title");
  exercise.order = top.whole("order", 1, 1000);
  exercise.points = top.whole("points", 0, 1000);
  if (top.has("hints")) {
    exercise.hints = top.texts("hints");
    top.require(exercise.hints.size() <= kMostHints, "hints",
                "up to three texts of rising strength");
  }
  if (top.has("data")) exercise.data = top.texts("data");
  const std::optional<Kind> fails = kind_named(top.text("starter_fails"));
  top.require(fails.has_value(), "starter_fails",
              "build, correctness, safety, efficiency or speed");
  exercise.starter_fails = *fails;

  if (top.has("needs")) read_needs(top.section("needs"), exercise);
  if (top.has("speed")) read_speed(top.section("speed"), exercise);
  if (top.has("build")) read_build(top.section("build"), exercise);
  if (top.has("limits")) {
    const Section limits = top.section("limits");
    limits.allow_only({"call_seconds"});
    exercise.call_seconds = limits.number("call_seconds", 0.1, 3600);
  }
  return exercise;
}

}  // namespace kernelcraft
