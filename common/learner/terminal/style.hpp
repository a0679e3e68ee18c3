#pragma once

#include <string>
#include <string_view>

#include "base/terminal.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// Colours text, or leaves it alone.
class Style {
 public:
  explicit Style(bool coloured) : coloured_(coloured) {}

  // Coloured where the descriptor is a terminal that can show it, and NO_COLOR is not set.
  static Style for_descriptor(int fd);

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string gold(std::string_view text) const { return paint("1;33", text); }
  std::string of(Status status, std::string_view text) const;

  // "pass", "FAIL" or "skip".
  std::string mark(Status status) const;

 private:
  std::string paint(std::string_view code, std::string_view text) const;

  bool coloured_;
};

}  // namespace kernelcraft
