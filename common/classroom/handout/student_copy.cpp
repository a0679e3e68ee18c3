#include "classroom/handout/student_copy.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <regex>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/handout/needed_files.hpp"
#include "classroom/similarity/tokens.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/catalog/published.hpp"
#include "judge/compile/own_files.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/gpu_models.hpp"
#include "learner/workspace/starters.hpp"

namespace kernelcraft {
namespace {

// The course's own, and of the instructor's only those that are assigned.
std::vector<Exercise> exercises_for(const fs::path& root, const Assignment& assignment) {
  std::vector<Exercise> exercises = all_exercises(root);
  std::erase_if(exercises, [&](const Exercise& exercise) {
    const auto is_this = [&](const AssignedExercise& each) {
      return each.exercise.id == exercise.id;
    };
    return !is_published(root, exercise) && std::ranges::none_of(assignment.exercises, is_this);
  });
  return exercises;
}

std::string name_of_model(const std::optional<GpuModel>& model) {
  return model ? model_name_for(model->name) : kNoModel;
}

// A student's own checks then estimate for the GPU that grades.
void add_gpu_model(Bundle& copy, const std::optional<GpuModel>& model) {
  const std::string name = name_of_model(model);
  if (model) copy[fs::path(kModelFolder) / (name + ".json")].content = gpu_model_json(*model);
  copy[kDefaultModelFile].content = name + "\n";
}

// Written afresh, without the comments and with only so many hints.
void rewrite_manifest(std::string& manifest, std::size_t hints) {
  toml::table table = toml::parse(normalize_text(manifest));
  if (toml::array* all = table["hints"].as_array()) all->truncate(hints);
  std::ostringstream text;
  text << table << '\n';
  manifest = text.str();
}

// Students read the starter and what it includes. The comments of the rest may be for the staff.
void remove_staff_comments(Bundle& copy, const Exercise& exercise, bool is_own_chapter) {
  const fs::path place = place_in_copy(exercise);
  std::set<fs::path> for_students;
  for (std::vector<fs::path> open{place / "starter.cu", place / "api.hpp"}; !open.empty();) {
    const fs::path path = open.back().lexically_normal();
    open.pop_back();
    if (!copy.contains(path) || !for_students.insert(path).second) continue;
    for (const std::string& name : quoted_includes(copy.at(path).content))
      open.push_back(path.parent_path() / name);
  }
  for (const std::string& name : exercise.sources) for_students.insert(place / name);
  for (auto& [path, file] : copy) {
    const fs::path kind = path.extension();
    const bool is_source =
        kind == ".cpp" || kind == ".hpp" || kind == ".h" || kind == ".cu" || kind == ".cuh";
    const bool is_its_own =
        lies_in(path, place) || (is_own_chapter && lies_in(path, place.parent_path() / "support"));
    if (is_source && is_its_own && !for_students.contains(path))
      file.content = without_comments(file.content);
  }
}

void add_calibration(Bundle& copy, const fs::path& root, const Assignment& assignment,
                     PackNotes& notes) {
  std::vector<std::string> unmeasured;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    if (read_calibration(root, exercise.id).empty() && exercise.min_speedup)
      unmeasured.push_back(exercise.id);
  }
  if (fs::exists(calibration_path(root)))
    add_from_disk(copy, calibration_path(root), "calibration.json");
  if (unmeasured.empty()) return;
  notes.warnings.push_back(
      fmt::format("No GPU has been calibrated for {0}, so this copy applies no speed gate there. "
                  "To have one, run "
                  "./course calibrate {0} on the GPU that grades, and pack again.",
                  join(unmeasured, " ")));
}

// Written afresh, since the instructor's file may have comments that are not for students.
std::string assignment_text(const Assignment& assignment) {
  toml::array entries;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    entries.push_back(toml::table{{"id", exercise.id},
                                  {"correctness", points.correctness},
                                  {"speed", points.speed},
                                  {"gold", points.gold}});
  }
  toml::table table{
      {"schema", 1},
      {"title", assignment.title},
      {"without_gpu", assignment.without_gpu == WithoutGpu::pending ? "pending" : "efficiency"},
      {"exercise", entries}};
  table.insert("gpu_model", name_of_model(assignment.gpu_model));
  std::ostringstream text;
  if (assignment.due) text << "due = " << assignment.due->text << '\n';
  text << table << '\n';
  return text.str();
}

std::string front_page(const fs::path& root, const Assignment& assignment) {
  std::vector<std::string> rows;
  rows.reserve(assignment.exercises.size());
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    rows.push_back(fmt::format("| [`{}`]({}/README.md) | {} | {:g} | {:g} | {:g} |", exercise.id,
                               place_in_copy(exercise).string(), exercise.title, points.correctness,
                               points.speed, points.gold));
  }
  std::string page = read_file(root / "common/classroom/handout/templates/front-page.txt");
  page = replace_all(page, "@FIRST@", assignment.exercises.front().exercise.id);
  page = replace_all(page, "@EXERCISES@", join(rows, "\n"));
  return replace_all(page, "@TITLE@", assignment.title);
}

// A link to something that stayed behind becomes plain text.
void unlink_absent(Bundle& copy, const fs::path& root) {
  static const std::regex kLink(R"(\[([^\[\]]{1,200})\]\(([\w./-]{1,200})(#[\w-]{0,200})?\))");
  for (auto& [path, file] : copy) {
    if (path.extension() != ".md") continue;
    std::string page;
    auto rest = file.content.cbegin();
    for (std::smatch link; std::regex_search(rest, file.content.cend(), link, kLink);
         rest = link[0].second) {
      const fs::path target = (path.parent_path() / link.str(2)).lexically_normal();
      const auto next = copy.lower_bound(target);
      const bool is_here =
          next != copy.end() &&
          lies_in(next->first, target.has_filename() ? target : target.parent_path());
      // What never was a file is code that looks like a link, such as table[i](x).
      page += link.prefix().str() + link.str(is_here || !fs::exists(root / target) ? 0 : 1);
    }
    file.content = page.append(rest, file.content.cend());
  }
}

}  // namespace

Bundle student_copy(const fs::path& root, const Assignment& assignment, PackNotes& notes,
                    bool with_hidden_cases) {
  Bundle copy;
  add_course_files(copy, root);
  const std::vector<Exercise> exercises = exercises_for(root, assignment);
  add_exercise_files(copy, exercises, with_hidden_cases);
  for (const Exercise& exercise : exercises) {
    const auto assigned =
        std::ranges::find(assignment.exercises, exercise.id,
                          [](const AssignedExercise& each) { return each.exercise.id; });
    const bool is_assigned = assigned != assignment.exercises.end();
    const fs::path place = place_in_copy(exercise);
    copy[place / "starter.cu"].content = published_starter(root, exercise);
    rewrite_manifest(copy.at(place / "exercise.toml").content,
                     is_assigned ? assigned->hints : exercise.hints.size());
    if (is_assigned) remove_staff_comments(copy, exercise, !is_published(root, exercise));
  }
  withhold_giveaways(copy, root, assignment, exercises, notes);
  add_calibration(copy, root, assignment, notes);
  add_gpu_model(copy, assignment.gpu_model);

  copy["assignment.toml"] = {assignment_text(assignment)};
  copy["README.md"] = {front_page(root, assignment)};
  copy["tests/meson.build"] = {
      "# The course's own tests need its solutions, so this copy has none.\n"};
  copy[".gitignore"] = {read_file(root / "common/classroom/handout/templates/gitignore")};
  unlink_absent(copy, root);
  return copy;
}

}  // namespace kernelcraft
