#pragma once

#include <map>

#include "sim/decode/kernel_builder.hpp"
#include "sim/decode/source_map.hpp"

namespace sim {

/// Decodes one function, and tells the decoders of single statements what its names stand for.
class RoutineBuilder {
 public:
  struct Register {
    Slot slot;  ///< A 128-bit register also has the slot after this one.
    Type type;
  };

  /// An address: the value of `base` plus `offset`.
  struct Place {
    Slot base;
    u64 offset;
    Space space;
  };

  RoutineBuilder(KernelBuilder& kernel, const Symbol& symbol, Routine& routine)
      : kernel_(kernel), unit_(*symbol.unit), function_(*symbol.function), routine_(routine) {}

  void build();

  KernelBuilder& kernel() const { return kernel_; }

  // Names are looked up from the statement that is being decoded.
  std::optional<Register> find_register(std::string_view name);
  std::optional<Place> find_place(std::string_view name);
  const Routine* find_routine(std::string_view name) const;
  Extent frame_variable(std::string_view name) const;
  u32 label(std::string_view name) const;
  std::vector<u32> branch_table(std::string_view name) const;

  /// Adds an instruction before the one being decoded, and returns the slot of its result.
  Slot prepend(Handler run, std::string_view opcode, std::vector<Slot> inputs, u32 variant = 0);
  Instruction& last_instruction() const { return routine_.code.back(); }

 private:
  template <class Table>
  const typename Table::mapped_type* in_scope(Table ptx::Scope::* table,
                                              std::string_view name) const;
  void lay_out_frame();
  Instruction blank_instruction() const;
  void decode(const ptx::Statement& statement);
  void keep_origin(std::vector<u32> first_instruction);

  KernelBuilder& kernel_;
  const ptx::Unit& unit_;
  const ptx::Function& function_;
  Routine& routine_;
  u32 scope_ = 0;
  Attribution attribution_;
  std::map<std::pair<u32, u32>, Slot> slots_;  ///< By variable and number.
  std::unordered_map<u32, Extent> frame_;      ///< By variable.
};

}  // namespace sim
