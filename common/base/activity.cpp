#include "base/activity.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/terminal.hpp"

namespace kernelcraft {
namespace {

std::atomic<std::size_t> rows_in_use = 0;

// From the last of the rows, where the cursor is.
std::string erasure_of(std::size_t rows) {
  return rows > 1 ? fmt::format("\r\x1b[{}A\x1b[J", rows - 1) : "\r\x1b[K";
}

std::size_t screen_rows() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

}  // namespace

Activity::~Activity() {
  if (is_shown_) clear_line();
}

void Activity::clear_line() {
  if (const std::size_t rows = rows_in_use.exchange(0)) write_all(STDERR_FILENO, erasure_of(rows));
}

// A row that wraps, or scrolls off the screen, could not be erased. So wrapping is off meanwhile,
// and only the latest lines are drawn.
void Activity::draw() const {
  const std::size_t count = std::min(lines_.size(), screen_rows() - 1);
  std::string rows;
  for (const std::string& line : std::span(lines_).last(count)) rows += line + "\n";
  write_all(STDERR_FILENO,
            fmt::format("{}\x1b[?7l{}{}: {}\x1b[?7h", erasure_of(rows_in_use.exchange(count + 1)),
                        rows, title_, detail_));
}

void Activity::update(std::string_view detail) {
  const bool is_first = !std::exchange(is_shown_, true);
  detail_ = detail;
  if (is_smart_terminal(STDERR_FILENO)) {
    draw();
  } else if (is_first) {
    notify(title_ + ".");
  }
}

void Activity::add_line(std::string line) {
  lines_.push_back(std::move(line));
  if (is_shown_ && is_smart_terminal(STDERR_FILENO)) draw();
}

}  // namespace kernelcraft
