#pragma once

#include "sim/debugger/value.hpp"

namespace sim::debug {

struct Format {
  char letter = 0;          ///< One of kLetters, or zero for the type's own way.
  bool brief = false;       ///< For a list of arguments: bare addresses, and no arrays or structs.
  i64 most_elements = 200;  ///< Of all arrays together.

  static constexpr std::string_view kLetters = "xdutcf";
};

std::string formatted(const Value& value, const Memory& memory, Format format = {});

}  // namespace sim::debug
