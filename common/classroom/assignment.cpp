#include "classroom/assignment.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/catalog/toml_section.hpp"
#include "judge/run/gpu_models.hpp"

namespace kernelcraft {
namespace {

constexpr int kAssignmentSchema = 1;
constexpr double kMostPoints = 10000;

Points default_points(const Exercise& exercise, double total) {
  const double speed = exercise.is_timed ? total * 2 / 5 : 0;
  return {total - speed, speed, 0};
}

Points read_points(const Section& entry, const Exercise& exercise) {
  const auto part = [&](const char* key) {
    return entry.has(key) ? entry.number(key, 0, kMostPoints) : 0;
  };
  if (!entry.has("correctness") && !entry.has("speed") && !entry.has("gold")) {
    return default_points(exercise, entry.has("points") ? part("points") : exercise.points);
  }
  if (entry.has("points")) {
    entry.require(false, "points", "left out where correctness, speed or gold is given");
  }
  if (part("speed") > 0) {
    entry.require(exercise.is_timed, "speed", fmt::format("0: {} is not timed", exercise.id));
  }
  if (part("gold") > 0) {
    entry.require(exercise.min_speedup.has_value(), "gold",
                  fmt::format("0: {} has no speed gate", exercise.id));
  }
  return {part("correctness"), part("speed"), part("gold")};
}

std::size_t read_hints(const Section& section, std::size_t otherwise) {
  return section.has("hints") ? section.whole("hints", 0, 3) : otherwise;
}

Deadline read_deadline(const toml::table& table) {
  using namespace std::chrono;
  const auto due = table["due"].value<toml::date_time>();
  Section(table).require(due && due->offset, "due",
                         "a time with its zone and no quotes, such as 2027-02-01T23:59:00-05:00");
  std::ostringstream text;
  text << *due;
  return {local_days(year(due->date.year) / due->date.month / due->date.day) +
              hours(due->time.hour) + minutes(due->time.minute) + seconds(due->time.second),
          text.str()};
}

bool has(const Assignment& assignment, const std::string& id) {
  return std::ranges::any_of(assignment.exercises,
                             [&](const AssignedExercise& each) { return each.exercise.id == id; });
}

}  // namespace

double Assignment::possible() const {
  double sum = 0;
  for (const AssignedExercise& each : exercises) sum += each.points.total();
  return sum;
}

Assignment read_assignment(const std::filesystem::path& root, const std::filesystem::path& file) {
  const toml::table table = parse_toml(file);
  const Section top(table);
  top.require_schema(kAssignmentSchema);
  top.allow_only({"schema", "title", "without_gpu", "gpu_model", "due", "hints", "exercise"});

  Assignment assignment{.title = top.text("title"), .exercises = {}, .file = file};
  for (const Section& entry : top.sections("exercise")) {
    entry.allow_only({"id", "points", "correctness", "speed", "gold", "hints"});
    const Exercise exercise = find_exercise(root, entry.text("id"));
    entry.require(!has(assignment, exercise.id), "id", "an exercise that is not listed already");
    assignment.exercises.push_back(
        {exercise, read_points(entry, exercise), read_hints(entry, read_hints(top, kUsualHints))});
  }
  assignment.gpu_model = top.has("gpu_model")
                             ? load_gpu_model(root, top.text("gpu_model"), file.parent_path())
                             : default_gpu_model(root);
  if (top.has("due")) assignment.due = read_deadline(table);
  top.require(!assignment.exercises.empty(), "exercise", "at least one [[exercise]]");

  const bool has_speed_points = std::ranges::any_of(
      assignment.exercises, [](const AssignedExercise& each) { return each.points.speed > 0; });
  if (top.has("without_gpu")) {
    const std::string policy = top.text("without_gpu");
    top.require(policy == "efficiency" || policy == "pending", "without_gpu",
                R"("efficiency" or "pending")");
    if (policy == "pending") assignment.without_gpu = WithoutGpu::pending;
  } else if (has_speed_points) {
    throw CourseError(fmt::format(
        "{} has points for speed, so it must say what becomes of them where there is no GPU. Add "
        "without_gpu = \"efficiency\" to follow the simulator's counts, or \"pending\" to wait.",
        file.string()));
  }
  return assignment;
}

Assignment assignment_of(const std::filesystem::path& root, const std::vector<std::string>& ids) {
  Assignment assignment{.title = join(ids, ", "), .exercises = {}};
  for (const std::string& id : ids) {
    if (has(assignment, id)) throw CourseError(fmt::format("{} is listed twice.", id));
    const Exercise exercise = find_exercise(root, id);
    assignment.exercises.push_back({exercise, default_points(exercise, exercise.points)});
  }
  return assignment;
}

}  // namespace kernelcraft
