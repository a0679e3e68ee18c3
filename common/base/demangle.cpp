#include "base/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace kernelcraft {

std::string demangle_type(const std::string& type_name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(type_name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : type_name;
}

std::string demangle_symbol(const std::string& symbol) {
  // Without this test the C symbol "f" would be read as the type float.
  return symbol.starts_with("_Z") ? demangle_type(symbol) : symbol;
}

}  // namespace kernelcraft
