// Builds messages: text("block ", position, " reads ", Hex{address}).
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "ptx/basics.hpp"

namespace sim {

struct Hex {
  u64 value;
};

void append(std::string& to, std::string_view piece);
void append(std::string& to, Hex number);
void append(std::string& to, Dim3 position);
void append(std::string& to, std::integral auto number) { to += std::to_string(number); }

template <class... Pieces>
[[gnu::cold]] std::string text(const Pieces&... pieces) {
  std::string result;
  (append(result, pieces), ...);
  return result;
}

template <class... Pieces>
[[noreturn, gnu::cold]] void unsupported(const Pieces&... pieces) {
  throw Unsupported(text(pieces...));
}

/// The name as the source spells it, without return type or parameters.
std::string readable_name(std::string_view mangled);

}  // namespace sim
