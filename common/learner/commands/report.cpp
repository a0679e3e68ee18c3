// Gathers a learner's work for the page of `./course report`.

#include <cctype>
#include <ctime>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/bench.hpp"
#include "judge/run/demo_picture.hpp"
#include "judge/run/gpu_probe.hpp"
#include "learner/commands/commands.hpp"
#include "learner/report/page.hpp"
#include "learner/workspace/lesson.hpp"

namespace kernelcraft {
namespace {

// A slip such as `--out workspace/reduce.cu` must not cost anybody their work.
void require_page_name(const fs::path& out) {
  if (out.extension() == ".html" || out.extension() == ".htm") return;
  throw CourseError(
      fmt::format("--out must name a file that ends in .html, not \"{}\".", out.string()));
}

std::string chapter_title(const Exercise& exercise) {
  if (!fs::exists(exercise.lesson())) return exercise.chapter;
  const std::string lesson = normalize_text(read_file(exercise.lesson()));
  return lesson.starts_with("# ") ? lesson.substr(2, lesson.find('\n') - 2) : exercise.chapter;
}

// The link leads into the book once that is built, and to the Markdown until then.
void add_lesson(const Context& context, page::ExerciseWork& work, const fs::path& report) {
  const LessonSection section = lesson_section(work.exercise);
  work.lesson_title = section.title.empty() ? work.chapter_title : section.title;
  const fs::path in_book =
      context.course.build_dir / "book/site/lesson" / (work.exercise.id + ".html");
  const fs::path target = fs::exists(in_book) ? in_book : section.page;
  for (const unsigned char letter :
       fs::relative(target, fs::absolute(report).parent_path()).string()) {
    const bool is_plain =
        std::isalnum(letter) != 0 || contains("/.-", std::string(1, static_cast<char>(letter)));
    work.lesson_address += is_plain ? fmt::format("{:c}", letter) : fmt::format("%{:02X}", letter);
  }
}

// A check does not time the library, which would slow every verdict. Returns why it has no time.
std::string time_vendor(const Context& context, const Exercise& exercise, const Attempt& timed) {
  const Course& course = context.course;
  if (solutions_of(course.root, exercise).empty()) return "This copy of the course cannot time it.";
  for (const std::string& library : libraries_included_by(read_file(exercise.peer()))) {
    if (is_installed(course, library)) continue;
    return fmt::format("Its library is not installed; ./course bench {} fetches it.", exercise.id);
  }
  if (const std::optional<std::string> no_gpu = probe_gpu(course, exercise.capability))
    return *no_gpu;

  const Benchmark measured = benchmark(course, exercise, true).front();
  if (!measured.speed || !measured.speed->peer) return measured.why_unmeasured;
  context.attempts.update(exercise.id, [&](History& history) {
    history.add(VendorTime{measured.device, measured.speed->shape, measured.speed->peer->ms});
  });
  return measured.device == timed.device && measured.speed->shape == timed.speed->shape
             ? ""
             : "The GPU or the problem has changed since; check your answer again.";
}

void add_vendor_time(const Context& context, page::ExerciseWork& work, Activity& activity) {
  const Attempt* timed = work.history.last_timed();
  if (timed == nullptr || !fs::exists(work.exercise.peer()) || work.history.vendor_ms(*timed))
    return;
  activity.update("timing " + work.exercise.peer_name);
  std::string why_not;
  try {
    why_not = time_vendor(context, work.exercise, *timed);
  } catch (const CourseError& error) {
    why_not = error.what();
  }
  if (!why_not.empty()) {
    work.why_no_vendor_time = fmt::format("{} is not shown. {}", work.exercise.peer_name, why_not);
  }
  work.history.vendor_times = context.attempts.read(work.exercise.id).vendor_times;
}

// Kept under a name that tells the source and the device, so each picture is made once.
void add_picture(const Context& context, page::ExerciseWork& work, Activity& activity) {
  const Attempt& last = work.history.attempts.back();
  if (!fs::exists(work.exercise.demo()) || last.device.empty()) return;
  const fs::path folder = context.workspace.attempts_folder() / work.exercise.id;
  const fs::path kept =
      folder / fmt::format("{:016x}.gif", stable_hash(last.device + work.history.source));
  if (!fs::exists(kept)) {
    activity.update("running the demo of " + work.exercise.id);
    const DemoPicture made =
        demo_picture(context.course, work.exercise, work.history.source, last.backend);
    work.why_no_gif = made.why_none;
    if (made.gif.empty()) return;
    fs::remove_all(folder);
    write_file(kept, made.gif);
  }
  work.gif = read_file(kept);
}

}  // namespace

int report_command(const Context& context, const std::optional<std::string>& out) {
  const fs::path file = out ? fs::path(*out) : context.workspace.report_file();
  require_page_name(file);

  const std::vector<Exercise> exercises = all_exercises(context.course.root);
  Standings standings = standings_of(context, exercises);
  std::vector<page::ExerciseWork> works;
  Activity activity("Making the report");
  for (const Exercise& exercise : exercises) {
    const bool opens_chapter = works.empty() || works.back().exercise.chapter != exercise.chapter;
    const std::string title = opens_chapter ? chapter_title(exercise) : works.back().chapter_title;
    page::ExerciseWork& work = works.emplace_back(page::ExerciseWork{
        exercise, title, standings[exercise.id], context.attempts.read(exercise.id)});
    if (work.history.attempts.empty()) continue;
    work.has_changed_since =
        source_as_shown(context.workspace.file_of(exercise)) != work.history.source;
    add_lesson(context, work, file);
    add_vendor_time(context, work, activity);
    add_picture(context, work, activity);
  }
  const std::string style_sheet = read_file(context.course.root / "common/learner/report/page.css");
  write_file(file, page::render_page(works, style_sheet, std::time(nullptr)));
  Activity::clear_line();
  show(fmt::format("Wrote {}. Open it in a browser.\n", shown(file)));
  return kExitPassed;
}

}  // namespace kernelcraft
