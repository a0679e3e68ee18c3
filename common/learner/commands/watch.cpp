// Watch mode: checks the learner's file whenever it is saved, and answers single keys.

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "base/cancel.hpp"
#include "base/error.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/nvcc.hpp"
#include "judge/compile/vendor.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/verdict.hpp"
#include "learner/workspace/starters.hpp"

namespace kernelcraft {
namespace {

constexpr int kPollMs = 100;

// Delivers keys at once and unechoed, until it is destroyed.
class Keyboard {
 public:
  Keyboard() {
    tcgetattr(STDIN_FILENO, &saved_);
    make_raw();
  }
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() { tcsetattr(STDIN_FILENO, TCSANOW, &saved_); }

  // Whether any of these keys waits to be taken.
  bool has_any(const char* keys) {
    listen(0);
    return pending_.find_first_of(keys) != std::string::npos;
  }

  // The next key, or 0 if none comes in time.
  char take(int wait_ms) {
    listen(pending_.empty() ? wait_ms : 0);
    if (pending_.empty()) return 0;
    const char key = pending_.front();
    pending_.erase(0, 1);
    return key;
  }

 private:
  static void make_raw() {
    termios modes{};
    if (tcgetattr(STDIN_FILENO, &modes) != 0 || (modes.c_lflag & (ICANON | ECHO)) == 0) return;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }

  void listen(int wait_ms) {
    make_raw();  // after Ctrl-Z and fg, the terminal is as the shell left it
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, wait_ms) <= 0) return;
    std::array<unsigned char, 256> typed{};
    const ssize_t count = read(STDIN_FILENO, typed.data(), typed.size());
    if (count <= 0) pending_ += 'q';
    // Keys such as Home and F2 arrive as an escape and letters, which are no commands.
    for (ssize_t i = 0; i < count && typed[i] != '\x1b'; ++i) {
      pending_ += typed[i] == saved_.c_cc[VEOF] ? 'q' : static_cast<char>(std::tolower(typed[i]));
    }
  }

  termios saved_{};
  std::string pending_;
};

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
  Watcher(const Context& context, Exercise exercise)
      : context_(context), exercise_(std::move(exercise)) {}

  void run() {
    while (stop_signal() == 0) {
      const char key = keyboard_.take(checked_ ? kPollMs : 0);
      if (key == 'q') return;
      try {
        if (key != 0) {
          answer(key);
        } else if (!checked_ || was_saved()) {
          check();
        } else if (next_is_wanted_on_) {
          build_next();
        }
      } catch (const Cancelled&) {
        checked_.reset();
      } catch (const std::runtime_error& error) {
        notify(error.what());
        show_keys();
      }
    }
  }

 private:
  fs::path file() const { return context_.workspace.file_of(exercise_); }

  bool was_saved() const {
    const std::optional<std::string> content = content_of(file());
    if (content && content != checked_) return true;
    // Whoever saves the starter by mistake is waiting for a verdict too, and must be told.
    return content_of(exercise_.starter()) != starter_;
  }

  void check() {
    checked_ = "";  // so that an error below is not repeated without end
    starter_ = content_of(exercise_.starter());
    // Before the first check, the screen may hold warnings that will not be given again.
    if (std::exchange(has_drawn_, true) && is_smart_terminal(STDOUT_FILENO)) show("\x1b[H\x1b[2J");
    checked_ = content_of(context_.workspace.open(exercise_)).value_or("");
    show(render_introduction(context_, exercise_));

    const CancelWhen outdated([this] { return keyboard_.has_any("qnp") || was_saved(); });
    if (!is_smart_terminal(STDERR_FILENO)) notify("Checking.");
    const Result result = check_answer(context_, {exercise_.id});
    show(render_verdict(result, context_.style));
    if (!result.device.empty() && !context_.host) next_is_wanted_on_ = result.backend;
    if (result.status() == Status::passed) show("Press n for the next exercise.\n");
    if (starter_was_edited(context_.course.root, exercise_)) {
      show("Your changes to starter.cu were not checked: that file is the course's.\n");
    }
    show_keys();
  }

  void answer(char key) {
    if (key == 'r') checked_.reset();
    if (key == 'n') move_by(1);
    if (key == 'p') move_by(-1);
    if (key != 'h' && key != 'l') return;
    show("\n");
    key == 'h' ? hint_command(context_, exercise_.id) : list_command(context_, false);
    show_keys();
  }

  // While the learner reads or edits. A key or a save stops it, and it goes on after the next
  // verdict.
  void build_next() try {
    const Backend backend = *std::exchange(next_is_wanted_on_, std::nullopt);
    const CancelWhen needed([this] { return keyboard_.has_any("qnprhl") || was_saved(); });
    const Exercise next = neighbour(1);
    const auto is_here = [&](const std::string& part) {
      return is_installed(context_.course, part);
    };
    // Nothing is downloaded unasked.
    if (std::ranges::all_of(next.libraries, is_here))
      build_targets(context_.course, targets_of(context_.course, next, backend), Showing::never);
  } catch (const Cancelled&) {    // NOLINT(bugprone-empty-catch): the verdict on screen still holds
  } catch (const CourseError&) {  // NOLINT(bugprone-empty-catch): it is reported if the learner
                                  // goes there
  }

  Exercise neighbour(int step) const {
    const std::vector<Exercise> all = all_exercises(context_.course.root);
    const auto position = std::ranges::find(all, exercise_.id, &Exercise::id) - all.begin();
    return all[(position + step + std::ssize(all)) % std::ssize(all)];
  }

  void move_by(int step) {
    exercise_ = neighbour(step);
    checked_.reset();
  }

  // Names the files again, because a verdict can push the introduction off a small screen.
  void show_keys() const {
    show(fmt::format("\nThe task is in {}\nSave {} to check it.\n{}\n", shown(exercise_.task()),
                     context_.style.bold(shown(file())),
                     context_.style.dim("h hint  n next  p previous  l list  r recheck  q quit")));
  }

  const Context& context_;
  Exercise exercise_;
  Keyboard keyboard_;
  std::optional<std::string> checked_;  // the content that the verdict on screen is about
  std::optional<std::string> starter_;
  std::optional<Backend> next_is_wanted_on_;
  bool has_drawn_ = false;
};

}  // namespace

int watch_command(const Context& context, const std::string& id) {
  if (isatty(STDIN_FILENO) != 1) {
    throw CourseError("Watch mode needs a terminal. In a script, use ./course check.");
  }
  Watcher(context, chosen_exercise(context, id)).run();
  return kExitPassed;
}

}  // namespace kernelcraft
