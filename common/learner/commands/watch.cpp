// Watch mode: checks the learner's file whenever it is saved, and answers single keys.

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/cancel.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/nvcc.hpp"
#include "judge/compile/vendor.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/tables.hpp"
#include "learner/terminal/warnings.hpp"
#include "learner/watch/keyboard.hpp"
#include "learner/watch/screen.hpp"
#include "learner/watch/views.hpp"
#include "learner/workspace/lesson.hpp"

namespace kernelcraft {
namespace {

constexpr int kPollMs = 100;
constexpr const char* kKeys = "h hint  b book  n next  p previous  l list  r recheck  q quit";

// The file is polled by name, and by content. Change notifications miss a save that replaces the
// file by renaming, and never arrive from the Windows drives of WSL, whose times are also coarse.
std::optional<std::string> content_of(const fs::path& file) {
  try {
    return fs::file_size(file) > kLargestSourceBytes ? "too large" : read_file(file);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // an editor has it out of the way for a moment
  }
}

class Watcher {
 public:
  Watcher(const Context& context, const std::string& id)
      : context_(context), exercise_(chosen_exercise(context, id)) {}

  void run() {
    while (stop_signal() == 0) {
      const char key = keyboard_.take(checked_ || picked_ ? kPollMs : 0);
      if (key == 'q') break;
      try {
        if (key != 0) {
          picked_ ? answer_in_list(key) : answer(key);
        } else if (!picked_ && (!checked_ || was_saved())) {
          check();
        } else if (keyboard_.was_away() || screen_.was_resized()) {
          screen_.draw(frame_);
        } else if (next_is_wanted_on_) {
          build_next();
        }
      } catch (const Cancelled&) {
        checked_.reset();
      } catch (const std::runtime_error& error) {
        picked_.reset();
        present({head(), printable(error.what()) + "\n"}, kKeys);
      }
    }
    show("\n");
  }

 private:
  fs::path file() const { return context_.workspace.file_of(exercise_); }

  bool was_saved() const {
    const std::optional<std::string> content = content_of(file());
    if (content && content != checked_) return true;
    // Whoever saves the starter by mistake is waiting for a verdict too, and must be told.
    return content_of(exercise_.starter()) != starter_;
  }

  std::string head() const {
    const LessonSection lesson = lesson_section(exercise_);
    return fmt::format("{}\n  lesson  {}:{}\n  task    {}\n  edit    {}\n",
                       context_.style.bold(exercise_.id + ": " + printable(exercise_.title)),
                       printable(shown(lesson.page)), lesson.line,
                       printable(shown(exercise_.task())),
                       context_.style.bold(printable(shown(file()))));
  }

  void present(Frame frame, std::string_view keys) {
    frame_ = std::move(frame);
    frame_.foot = context_.style.dim(keys);
    screen_.draw(frame_);
  }

  void check() {
    checked_ = "";  // so that an error below is not repeated without end
    starter_ = content_of(exercise_.starter());
    verdict_ = {head()};
    frame_ = verdict_;
    screen_.draw(frame_);
    checked_ = content_of(chosen_source(context_, exercise_, {})).value_or("");

    const CancelWhen outdated([this] { return keyboard_.has_any("qnplb") || was_saved(); });
    if (!is_smart_terminal(STDERR_FILENO)) show("Checking.\n");
    const Result result = check_answer(context_, {exercise_.id});
    if (!result.device.empty() && !context_.host) next_is_wanted_on_ = result.backend;
    verdict_.head += verdict_headline(result, context_.style);
    verdict_.body = warnings_.take() +
                    verdict_details(result, context_.style, ScreenSize::of_terminal().columns);
    present(verdict_, kKeys);
  }

  void answer(char key) {
    if (key == 'r') checked_.reset();
    if (key == 'n' || key == 'p') go_to(neighbour(key == 'n' ? 1 : -1));
    if (key == 'h') show_hints();
    if (key == 'b') open_lesson();
    if (key == 'l') open_list();
    if (key == kEscape) present(verdict_, kKeys);
    if (const int step = step_of(key)) {
      frame_.first_row += step;
      frame_.line_in_view.reset();
      screen_.draw(frame_);
    }
  }

  static int step_of(char key) {
    const int page = std::max(1, ScreenSize::of_terminal().rows / 2);
    if (key == kUp || key == kPageUp) return key == kUp ? -1 : -page;
    return key == kDown ? 1 : key == kPageDown ? page : 0;
  }

  void show_hints() {
    const std::string hints = next_hints(context_, exercise_, unwrapped);
    present({verdict_.head, hints, "", 0, static_cast<int>(split_lines(hints).size()) - 1},
            "h next hint  Esc back to the verdict  q quit");
  }

  void open_lesson() {
    keyboard_.release();
    show("\n");
    const Exit exit = kernelcraft::run(
        {.arguments = {context_.course.root / "course", "lesson", exercise_.id}, .attached = true});
    if (!exit.succeeded())
      throw CourseError(fmt::format("It did not open. ./course lesson {} says why.", exercise_.id));
  }

  void open_list() {
    listed_ = all_exercises(context_.course.root);
    standings_ = standings_of(context_, listed_);
    pick(std::ranges::find(listed_, exercise_.id, &Exercise::id) - listed_.begin());
  }

  void pick(std::ptrdiff_t position) {
    picked_ = std::clamp<std::ptrdiff_t>(position, 0, std::ssize(listed_) - 1);
    const std::string rows =
        render_list_rows(listed_, standings_, context_.style, listed_[*picked_].id);
    const auto line = std::ranges::count(rows.substr(0, rows.find("\n> ") + 1), '\n');
    present({render_progress(listed_, standings_), rows, "", 0, static_cast<int>(line)},
            "arrow keys choose  Enter open  Esc back  q quit");
  }

  void answer_in_list(char key) {
    const std::ptrdiff_t position = picked_.value_or(0);
    if (const int step = step_of(key)) pick(position + step);
    if (key != kEnter && key != kEscape && key != 'l') return;
    picked_.reset();
    key == kEnter ? go_to(listed_[position]) : present(verdict_, kKeys);
  }

  // While the learner reads or edits. A key or a save stops it, and it goes on after the next
  // verdict.
  void build_next() try {
    const std::optional<Backend> backend = std::exchange(next_is_wanted_on_, std::nullopt);
    const CancelWhen needed(
        [this] { return keyboard_.has_any_key() || was_saved() || screen_.was_resized(); });
    const Exercise next = neighbour(1);
    const auto is_here = [&](const std::string& part) {
      return is_installed(context_.course, part);
    };
    // Nothing is downloaded unasked.
    if (backend && std::ranges::all_of(next.libraries, is_here))
      build_targets(context_.course, targets_of(context_.course, next, *backend), Showing::never);
  } catch (const Cancelled&) {    // NOLINT(bugprone-empty-catch): the verdict on screen still holds
  } catch (const CourseError&) {  // NOLINT(bugprone-empty-catch): it is reported if the learner
                                  // goes there
  }

  Exercise neighbour(int step) const {
    const std::vector<Exercise> all = all_exercises(context_.course.root);
    const auto position = std::ranges::find(all, exercise_.id, &Exercise::id) - all.begin();
    return all[(position + step + std::ssize(all)) % std::ssize(all)];
  }

  void go_to(Exercise exercise) {
    exercise_ = std::move(exercise);
    checked_.reset();
  }

  const Context& context_;
  KeptWarnings warnings_;  // which the next drawing would paint over
  Exercise exercise_;
  Keyboard keyboard_;
  Screen screen_;
  Frame frame_;  // on the screen
  Frame verdict_;
  std::optional<std::string> checked_;  // the content that the verdict is about
  std::optional<std::string> starter_;
  std::optional<Backend> next_is_wanted_on_;

  std::optional<std::ptrdiff_t> picked_;  // while the list is open
  std::vector<Exercise> listed_;
  Standings standings_;
};

}  // namespace

int watch_command(const Context& context, const std::string& id) {
  if (isatty(STDIN_FILENO) != 1) {
    throw CourseError("Watch mode needs a terminal. In a script, use ./course check.");
  }
  Watcher(context, id).run();
  return kExitPassed;
}

}  // namespace kernelcraft
