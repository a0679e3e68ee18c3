#include "learner/watch/screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

// One character for each column, with the codes for colour that come before it.
std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells;
  std::string codes;
  for (const char byte : line) {
    const bool is_in_code = byte == '\x1b' || (!codes.empty() && codes.back() != 'm');
    if (is_in_code) {
      codes += byte;
    } else if ((byte & 0xC0) == 0x80 && !cells.empty()) {
      cells.back() += byte;
    } else {
      cells.push_back(std::exchange(codes, "") + (byte == '\t' ? ' ' : byte));
    }
  }
  return cells;
}

void add_wrapped(std::vector<std::string>& rows, std::string_view line, int columns) {
  const std::vector<std::string> cells = cells_of(line);
  const int length = static_cast<int>(cells.size());
  const auto is_space = [&](int at) { return cells[at].back() == ' '; };
  int hang = 0;
  for (int at = 2; at < std::min(length, columns / 3); ++at) {
    if (is_space(at - 2) && is_space(at - 1) && !is_space(at)) hang = at;
  }

  std::string colour;  // each row sets its own, because any may be the first in view
  int start = 0;
  do {
    const int indent = start == 0 ? 0 : hang;
    int end = std::min(length, start + columns - indent);
    int gap = end;
    while (gap < length && gap > std::max(start, hang) && !is_space(gap)) --gap;
    if (gap > std::max(start, hang)) end = gap;

    std::string row = std::string(indent, ' ') + colour;
    for (; start < end || (start < length && is_space(start)); ++start) {
      const std::string& cell = cells[start];
      if (start < end) row += cell;
      if (const std::size_t code = cell.rfind('\x1b'); code != std::string::npos)
        colour = cell.substr(code, cell.find('m', code) + 1 - code);
    }
    rows.push_back(colour.empty() ? row : row + "\x1b[0m");
  } while (start < length);
}

}  // namespace

ScreenSize ScreenSize::of_terminal() {
  winsize size{};
  const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0;
  return is_known && size.ws_col > 0 ? ScreenSize{size.ws_col, size.ws_row} : ScreenSize{};
}

std::vector<std::string> wrapped(std::string_view text, int columns) {
  std::vector<std::string> rows;
  for (const std::string_view line : split_lines(text)) add_wrapped(rows, line, columns);
  return rows;
}

std::vector<std::string> Frame::rows(ScreenSize size) {
  std::vector<std::string> all = wrapped(head, size.columns);
  const std::vector<std::string> bottom = wrapped(foot, size.columns);
  std::vector<std::string> middle;
  std::optional<int> wanted_row;
  int number = 0;
  for (const std::string_view line : split_lines(body)) {
    if (line_in_view == number++) wanted_row = static_cast<int>(middle.size());
    add_wrapped(middle, line, size.columns);
  }

  // One row, above the foot, says what is out of view.
  const int length = static_cast<int>(middle.size());
  const int room = std::max(1, size.rows - static_cast<int>(all.size() + bottom.size()) - 1);
  if (wanted_row) first_row = *wanted_row - room / 2;
  first_row = std::clamp(first_row, 0, std::max(0, length - room));
  const int end = std::min(length, first_row + room);
  all.insert(all.end(), middle.begin() + first_row, middle.begin() + end);
  const std::string position =
      fmt::format("-- lines {} to {} of {}; the arrow keys scroll --", first_row + 1, end, length);
  all.push_back(length > room ? position.substr(0, size.columns) : "");
  all.insert(all.end(), bottom.begin(), bottom.end());
  all.resize(std::min<std::size_t>(all.size(), size.rows));
  return all;
}

void Screen::draw(Frame& frame) {
  if (!is_smart_terminal(STDOUT_FILENO)) {
    show("\n" + frame.head + frame.body + frame.foot + "\n");
    return;
  }
  const ScreenSize size = ScreenSize::of_terminal();
  // What the terminal showed before moves into its history, and is not painted over.
  if (!std::exchange(size_, size)) show(std::string(size.rows, '\n'));
  // The terminal's own wrapping is off, because some characters are two columns wide.
  show("\x1b[H\x1b[?7l\x1b[K" + join(frame.rows(size), "\n\x1b[K") + "\x1b[?7h\x1b[J");
}

}  // namespace kernelcraft
