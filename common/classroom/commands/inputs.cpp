#include "classroom/commands/inputs.hpp"

#include "classroom/intake/names.hpp"
#include "classroom/roster/table.hpp"
#include "classroom/stored_json.hpp"
#include "judge/course.hpp"

namespace kernelcraft {
namespace {

void require_apart(const fs::path& roster, const fs::path& out) {
  for (const char* name : {"grades.csv", "canvas-import.csv", "moodle-import.csv"}) {
    if (std::error_code none; !fs::equivalent(out / name, roster, none)) continue;
    throw CourseError(roster.string() +
                      " is the roster, and would be replaced. Move it elsewhere.");
  }
}

Json origin_of(const fs::path& file) {
  return {{"path", fs::absolute(file)}, {"digest", digest(read_file(file))}};
}

std::string remark_on(const char* what, const char* option, const Json& origin) {
  const fs::path path = origin.at("path").get<std::string>();
  const bool has_changed = fs::is_regular_file(path) && origin_of(path) != origin;
  return fmt::format(
      "Using the {} that this folder remembers, from {}.{}", what, shown(path),
      has_changed ? fmt::format(" That file has changed since: give {} to use it.", option) : "");
}

}  // namespace

ReturnInputs read_inputs(const fs::path& course_root, const Assignment& assignment,
                         const ReturnOptions& options) {
  const fs::path folder = options.out / "remembered";
  const fs::path roster = folder / "roster.csv";
  const fs::path adjustments = folder / "adjustments.toml";
  const fs::path settings_file = folder / "settings.json";
  Json settings{{"schema", kFolderSchema}, {"columns", ""}, {"column", ""}};
  if (fs::exists(settings_file))
    settings = load_json(settings_file, [](Json json) { return json; });
  if (!options.columns.empty()) settings["columns"] = options.columns;
  if (!options.column.empty()) settings["column"] = options.column;

  ReturnInputs inputs{.column = settings.value("column", "")};
  const returns::ColumnHeadings headings =
      returns::parse_column_headings(settings.value("columns", ""));
  if (options.roster) {
    require_apart(*options.roster, options.out);
    const std::string text = returns::text_of_table(course_root, *options.roster, options.encoding);
    inputs.roster = returns::parse_roster(text, *options.roster, headings);
    inputs.to_remember[roster] = text;
    settings["roster"] = origin_of(*options.roster);
  } else if (settings.contains("roster")) {
    inputs.roster = returns::parse_roster(normalize_text(read_file(roster)), roster, headings);
    inputs.remarks.push_back(remark_on("roster", "--roster", settings["roster"]));
  }
  if (options.adjustments) {
    inputs.adjustments = returns::read_adjustments(*options.adjustments, assignment);
    inputs.to_remember[adjustments] = read_file(*options.adjustments);
    settings["adjustments"] = origin_of(*options.adjustments);
  } else if (settings.contains("adjustments")) {
    inputs.adjustments = returns::read_adjustments(adjustments, assignment);
    inputs.remarks.push_back(remark_on("adjustments", "--adjustments", settings["adjustments"]));
  }
  inputs.to_remember[settings_file] = json_text(settings);  // last by its name, too
  return inputs;
}

void remember(const ReturnInputs& inputs) {
  for (const auto& [file, text] : inputs.to_remember) update_file(file, text);
}

}  // namespace kernelcraft
