// nvcc -G writes DWARF into the PTX as data directives, with labels and symbols for addresses.
#pragma once

#include <string>
#include <vector>

#include "ptx/syntax.hpp"

namespace sim::debug {

/// The addresses that labels get: a function's place in its unit, and a statement's in that.
struct CodeAddress {
  static constexpr u64 of(u64 function, u32 statement) { return (function + 1) << 32 | statement; }
  static constexpr u64 function(u64 address) { return (address >> 32) - 1; }
  static constexpr u32 statement(u64 address) { return static_cast<u32>(address); }
};

struct Sections {
  struct Section {
    std::string name;  ///< With its dot.
    std::vector<u8> bytes;
  };

  std::vector<Section> all;
  std::vector<std::string> symbols;  ///< The address of a variable is its place in this list.
};

/// Throws Unsupported.
Sections assemble_sections(const ptx::Unit& unit);

}  // namespace sim::debug
