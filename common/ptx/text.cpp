#include "ptx/text.hpp"

#include <cxxabi.h>

#include <charconv>
#include <cstdlib>
#include <memory>

namespace sim {

void append(std::string& to, std::string_view piece) { to += piece; }

void append(std::string& to, Hex number) {
  char digits[16];
  to.append("0x").append(digits, std::to_chars(digits, std::end(digits), number.value, 16).ptr);
}

void append(std::string& to, Dim3 position) {
  to += text("(", position.x, ",", position.y, ",", position.z, ")");
}

std::string readable_name(std::string_view mangled) {
  // Separate compilation puts a prefix before names with internal linkage.
  if (const auto start = mangled.find("_Z");
      mangled.starts_with("__nv_static_") && start != std::string_view::npos) {
    mangled.remove_prefix(start);
  }
  std::string name(mangled);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!full) return name;
  name = full.get();

  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;) {
    name.erase(at, kAnonymous.size());
  }
  if (!name.ends_with(')')) {
    const auto function_end = name.rfind(")::");  // A variable declared inside a function.
    return function_end == std::string::npos ? name : name.substr(function_end + 3);
  }
  int depth = 0;
  do {
    depth += (name.back() == ')') - (name.back() == '(');
    name.pop_back();
  } while (depth > 0 && !name.empty());
  return name.starts_with("void ") ? name.substr(5) : name;
}

}  // namespace sim
