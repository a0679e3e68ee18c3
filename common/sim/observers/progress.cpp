#include "sim/observers/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/worker.hpp"

namespace sim {
namespace {

constexpr std::chrono::milliseconds kPauseOnTerminal{500};
constexpr const char* kEraseLine = "\r\033[K";

/// 0 if standard error is no terminal.
std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace

void Progress::join(Worker& worker) { worker.device.observers.attach(*this); }

bool Progress::is_due() {
  const Clock::time_point now = Clock::now();
  if (!resumed_) resumed_ = now;
  elapsed_ = before_ + (now - *resumed_);
  return elapsed_ >= next_;
}

void Progress::advanced(const Grid& grid, u64 finished_clusters) {
  const std::scoped_lock lock(mutex_);
  const u64 blocks = grid.launch.grid.volume();
  finished_blocks_ = finished_clusters * grid.launch.cluster().volume();
  if (is_due()) show(grid.launch.kernel->name, text(finished_blocks_, " of ", blocks, " blocks"));
  if (finished_blocks_ == blocks) finished_blocks_ = 0;
}

void Progress::looping(const Warp& warp, int) {
  const std::scoped_lock lock(mutex_);
  if (!is_due()) return;
  const Launch& launch = warp.block.grid.launch;
  show(launch.kernel->name, text(finished_blocks_, " of ", launch.grid.volume(),
                                 " blocks, in the loop at ", device_.report.describe(warp.site())));
}

void Progress::show(const std::string& kernel, const std::string& detail) {
  if (!std::exchange(has_advised_, true)) {
    std::fputs(device_.checks_only_bounds
                   ? "The simulator is still running. Ctrl-C stops it.\n"
                   : "The simulator is still running. With --fast it checks only bounds, and is "
                     "quicker. Ctrl-C stops it.\n",
               stderr);
  }
  const std::string line = text(std::chrono::duration_cast<std::chrono::seconds>(elapsed_).count(),
                                " s: ", detail, ", in ", kernel);
  const std::size_t columns = terminal_columns();
  is_on_screen_ = columns != 0;
  if (is_on_screen_) {
    std::fprintf(stderr, "%s%s", kEraseLine, line.substr(0, columns - 1).c_str());
  } else {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
  // A log gets ever fewer lines.
  next_ = is_on_screen_ ? elapsed_ + kPauseOnTerminal : 2 * elapsed_;
}

void Progress::pause() {
  if (resumed_) before_ += Clock::now() - *std::exchange(resumed_, std::nullopt);
  if (std::exchange(is_on_screen_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace sim
