#pragma once

#include <string>

namespace kernelcraft {

// The C++ spelling of a symbol. A C symbol comes back unchanged.
std::string demangle_symbol(const std::string& symbol);

// The C++ spelling of a name from std::type_info.
std::string demangle_type(const std::string& type_name);

}  // namespace kernelcraft
