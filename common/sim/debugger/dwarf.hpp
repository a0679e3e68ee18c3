// libdwarf, reading sections from memory.
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include <optional>

#include "sim/debugger/sections.hpp"

namespace sim::debug {

/// One entry of the tree. It lives as long as its DwarfFile. An entry for an inlined copy of
/// something has the name, type and line of the original.
class DwarfEntry {
 public:
  struct Operation {
    u8 code;
    u64 operand;
  };
  /// Outside a location list, `end` is zero.
  struct Location {
    u64 begin, end;
    std::vector<Operation> operations;
  };

  DwarfEntry(Dwarf_Debug file, Dwarf_Die die) : file_(file), die_(die) {}

  int tag() const;
  u64 offset() const;
  std::vector<DwarfEntry> children() const;

  std::string name() const;
  std::optional<u64> number(int attribute) const;
  std::optional<DwarfEntry> reference(int attribute) const;
  /// The bytes of a constant, lowest first. Empty if there is none.
  std::vector<u8> constant() const;
  std::vector<Location> locations(int attribute) const;
  /// The first address of its code, and the one after the last.
  std::optional<std::pair<u64, u64>> code() const;

 private:
  Dwarf_Attribute find(int attribute) const;

  Dwarf_Debug file_;
  Dwarf_Die die_;
};

/// All members throw Unsupported where the data is damaged.
class DwarfFile {
 public:
  explicit DwarfFile(Sections& sections);
  ~DwarfFile() { dwarf_object_finish(file_); }
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  std::optional<DwarfEntry> next_unit();

 private:
  Dwarf_Obj_Access_Methods_a methods_{};
  Dwarf_Obj_Access_Interface_a access_;
  Dwarf_Debug file_ = nullptr;
};

}  // namespace sim::debug
