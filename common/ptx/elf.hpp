// Reads ELF files: shared libraries, objects and cubins.
#pragma once

#include <elf.h>

#include <string>
#include <string_view>
#include <vector>

#include "ptx/basics.hpp"

namespace sim::ptx {

/// As the linker spells them.
struct DynamicSymbols {
  std::vector<std::string> imports;
  std::vector<std::string> exports;
};

/// Every function throws Unsupported if the file is damaged. The bytes must outlive it.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
  };

  explicit ElfFile(std::string_view bytes);

  const std::vector<Section>& sections() const { return sections_; }
  std::string_view contents(const Section& section) const;
  /// Empty if there is no such section.
  std::string_view section(std::string_view name) const;

  /// Of a shared library.
  DynamicSymbols dynamic_symbols() const;

 private:
  std::string_view bytes_;
  std::vector<Section> sections_;
};

/// 75 for a cubin of sm_75, and 0 for any other ELF file.
int architecture_of_cubin(const void* start);

}  // namespace sim::ptx
