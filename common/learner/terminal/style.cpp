#include "learner/terminal/style.hpp"

#include <fmt/format.h>

namespace kernelcraft {

Style Style::for_descriptor(int fd) { return Style(shows_colour(fd)); }

std::string Style::paint(std::string_view code, std::string_view text) const {
  return coloured_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::string Style::of(Status status, std::string_view text) const {
  return paint(status == Status::passed ? "32" : status == Status::failed ? "1;31" : "33", text);
}

std::string Style::mark(Status status) const {
  return of(status, status == Status::passed ? "pass" : status == Status::failed ? "FAIL" : "skip");
}

}  // namespace kernelcraft
