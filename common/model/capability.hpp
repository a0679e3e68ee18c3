#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace kernelcraft {

// The compute capability that an exercise needs of a GPU.
struct Capability {
  int number = 0;         // 90 for 9.0, and 0 if any will do
  bool is_exact = false;  // 9.0a: it uses instructions that later GPUs lack too

  auto operator<=>(const Capability&) const = default;
};

// Reads "8.0" or "9.0a".
std::optional<Capability> parse_capability(std::string_view text);
std::string text_of(Capability capability);

// Why a GPU of capability `present` will not do, as the rest of a sentence that names the GPU.
std::optional<std::string> shortfall(int present, Capability needed);

}  // namespace kernelcraft
