#include "base/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool is_smart_terminal(int fd) { return isatty(fd) == 1 && variable("TERM") != "dumb"; }

bool shows_colour(int fd) { return is_smart_terminal(fd) && variable("NO_COLOR").empty(); }

std::string indented(std::string_view text, int spaces) {
  std::string result;
  for (const std::string_view line : split_lines(text)) {
    result.append(line.empty() ? 0 : spaces, ' ').append(line).append("\n");
  }
  return result;
}

std::string figure(double value) {
  const int magnitude = value > 0 ? static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 0, 6));
}

void show(std::string_view text) { write_all(STDOUT_FILENO, text); }

void notify(const std::string& message) {
  Activity::clear_line();
  write_all(STDERR_FILENO, printable(message) + "\n");
}

}  // namespace kernelcraft
