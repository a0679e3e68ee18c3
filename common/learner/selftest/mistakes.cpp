#include "learner/selftest/mistakes.hpp"

#include <algorithm>
#include <regex>

#include "judge/catalog/catalog.hpp"
#include "judge/catalog/toml_section.hpp"

namespace kernelcraft {
namespace {

constexpr int kSchema = 1;

// Section::text would trim it, and refuse an empty one.
std::string exact_text(const toml::table& table, std::string_view key) {
  Section(table).require(table[key].is_string(), key, "text in quotes");
  return *table[key].value<std::string>();
}

std::string verdict_in(const Section& entry, std::string_view key) {
  std::string verdict = entry.text(key);
  const std::size_t colon = verdict.find(": ");
  entry.require(colon != std::string::npos && kind_named(verdict.substr(0, colon)), key,
                "\"KIND: PHRASE\", with build, correctness, safety, efficiency or speed as KIND");
  return verdict;
}

const Base& base_of(const Section& entry, const std::vector<Base>& bases) {
  const std::string name = entry.has("base") ? entry.text("base") : "solution";
  const auto found = std::ranges::find(bases, name, &Base::name);
  std::vector<std::string> names(bases.size());
  std::ranges::transform(bases, names.begin(), &Base::name);
  entry.require(found != bases.end(), "base", "one of " + join(names, ", "));
  return *found;
}

std::string edited(const toml::table& entry, const std::string& name, const Base& base) {
  Section(entry).require(entry["edit"].is_array_of_tables(), "edit", "one or more [[wrong.edit]]");
  std::string text = normalize_text(read_file(base.source));
  for (const toml::node& node : *entry["edit"].as_array()) {
    const toml::table& table = *node.as_table();
    Section(table).allow_only({"find", "replace"});
    const Edit edit{exact_text(table, "find"), exact_text(table, "replace")};
    Section(table).require(edit.replace != edit.find, "replace", "different from \"find\"");
    const std::size_t at = text.find(edit.find);
    if (at == std::string::npos || at != text.rfind(edit.find)) {
      reject(table.source(),
             fmt::format("the wrong answer \"{}\" replaces a text that {} in {}. It must occur "
                         "exactly once:\n{}",
                         name, at == std::string::npos ? "is not" : "occurs more than once",
                         base.source.string(), edit.find));
    }
    text.replace(at, edit.find.size(), edit.replace);
  }
  return text;
}

WrongAnswer wrong_answer(const toml::table& table, const std::vector<Base>& bases) {
  const Section entry(table);
  entry.allow_only({"name", "why", "base", "expect", "on_sim", "needs_all_sizes", "edit"});
  WrongAnswer wrong;
  wrong.name = entry.text("name");
  entry.require(std::regex_match(wrong.name, std::regex(R"(\w[\w-]{0,79})")), "name",
                "made of letters, digits and hyphens");
  entry.text("why");  // only for readers, but it must be there
  wrong.verdict = verdict_in(entry, "expect");
  if (entry.has("on_sim")) wrong.on_simulator = verdict_in(entry, "on_sim");
  wrong.needs_all_sizes = entry.has("needs_all_sizes") && entry.truth("needs_all_sizes");
  wrong.text = edited(table, wrong.name, base_of(entry, bases));
  return wrong;
}

}  // namespace

std::vector<fs::path> sources_in(const fs::path& folder) {
  std::vector<fs::path> sources;
  if (!fs::is_directory(folder)) return sources;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".cu") sources.push_back(entry);
  }
  std::ranges::sort(sources);
  return sources;
}

std::vector<Base> right_answers_of(const fs::path& root, const Exercise& exercise) {
  std::vector<Base> bases;
  for (const fs::path& source : solutions_of(root, exercise)) {
    bases.push_back({source.stem() == exercise.id ? "solution" : "tuned", source});
  }
  for (const fs::path& source : sources_in(root / exercise.tree / "tests/right" / exercise.id)) {
    bases.push_back({"right/" + source.stem().string(), source});
  }
  return bases;
}

fs::path mistakes_file(const fs::path& root, const Exercise& exercise) {
  return root / exercise.tree / "tests/wrong" / exercise.id / "mistakes.toml";
}

Mistakes read_mistakes(const fs::path& root, const Exercise& exercise) {
  Mistakes mistakes;
  const fs::path path = mistakes_file(root, exercise);
  if (!fs::exists(path)) return mistakes;
  const toml::table table = parse_toml(path);
  const Section file(table);
  file.require_schema(kSchema);
  file.allow_only({"schema", "wrong", "equivalent"});

  std::vector<Base> bases = right_answers_of(root, exercise);
  bases.push_back({"starter", exercise.starter()});
  if (exercise.baseline() != exercise.starter()) bases.push_back({"baseline", exercise.baseline()});
  if (file.has("wrong")) {
    file.require(table["wrong"].is_array_of_tables(), "wrong", "written [[wrong]]");
    for (const toml::node& node : *table["wrong"].as_array()) {
      WrongAnswer wrong = wrong_answer(*node.as_table(), bases);
      const bool is_taken =
          std::ranges::count(mistakes.wrong, wrong.name, &WrongAnswer::name) > 0 ||
          fs::exists(path.parent_path() / (wrong.name + ".cu"));
      if (is_taken) reject(node.source(), fmt::format("two answers are named \"{}\".", wrong.name));
      mistakes.wrong.push_back(std::move(wrong));
    }
  }
  if (!file.has("equivalent")) return mistakes;
  for (const Section& entry : file.sections("equivalent")) {
    entry.allow_only({"why", "mutants"});
    for (const std::string& label : entry.texts("mutants")) {
      mistakes.equivalent.push_back({label, entry.text("why")});
    }
  }
  return mistakes;
}

std::string toml_quoted(const std::string& text) {
  if (text.find_first_of("'\n") == std::string::npos) return "'" + text + "'";
  if (!contains(text, "'''") && !text.ends_with('\'')) return "'''\n" + text + "'''";
  return "\"\"\"\n" + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + "\"\"\"";
}

std::string as_toml(const Edit& edit) {
  return fmt::format("[[wrong.edit]]\nfind = {}\nreplace = {}\n", toml_quoted(edit.find),
                     toml_quoted(edit.replace));
}

}  // namespace kernelcraft
