#include "model/capability.hpp"

#include <fmt/format.h>

namespace kernelcraft {

std::optional<Capability> parse_capability(std::string_view text) {
  const bool is_exact = text.ends_with('a');
  if (is_exact) text.remove_suffix(1);
  if (text.size() < 3 || text.size() > 4 || text.end()[-2] != '.' || text.starts_with('0'))
    return std::nullopt;
  std::string digits(text);
  digits.erase(digits.size() - 2, 1);
  if (digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const Capability capability{std::stoi(digits), is_exact};
  // Hopper is the first architecture with instructions of its own.
  if (capability.is_exact && capability.number < 90) return std::nullopt;
  return capability;
}

std::string text_of(Capability capability) {
  return fmt::format("{}.{}{}", capability.number / 10, capability.number % 10,
                     capability.is_exact ? "a" : "");
}

std::optional<std::string> shortfall(int present, Capability needed) {
  if (needed.is_exact ? present == needed.number : present >= needed.number) return std::nullopt;
  return fmt::format("has compute capability {}, and this exercise {} {}", text_of({present}),
                     needed.is_exact ? "uses instructions that exist only in" : "needs",
                     text_of({needed.number}));
}

}  // namespace kernelcraft
