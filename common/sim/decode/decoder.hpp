#pragma once

#include <initializer_list>
#include <optional>

#include "ptx/syntax.hpp"
#include "ptx/text.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

class RoutineBuilder;

/// Turns one statement into one instruction. The code for each opcode takes the modifiers that it
/// understands, and binds the operands in order. A modifier or operand left over makes the
/// instruction unsupported, so nothing is ever ignored by accident.
class Decoder {
 public:
  Decoder(RoutineBuilder& routine, const ptx::Statement& statement, Instruction& instruction)
      : instruction(instruction),
        routine_(routine),
        statement_(statement),
        modifiers_(statement.modifiers) {}

  bool take(std::string_view modifier);
  /// The position in `choices` of the first modifier that is among them.
  std::optional<u32> take_any(std::initializer_list<std::string_view> choices);
  u32 take_one(std::initializer_list<std::string_view> choices);
  void take_prefixed(std::string_view prefix);
  /// The first modifier that starts with one of the prefixes. Empty if there is none.
  std::string_view take_starting_with(std::initializer_list<std::string_view> prefixes);
  /// The first call also sets Instruction::type.
  Type take_type();
  Space take_space();
  /// Takes .rn, .rz, .rm, .rp, .ftz and .sat, where present.
  void take_float_modes();
  /// The last type among the modifiers, without taking it.
  std::optional<Type> peek_type() const;

  std::size_t operands_left() const { return statement_.operands.size() - next_operand_; }
  const ptx::Operand& peek_operand(std::size_t ahead = 0) const;
  const ptx::Operand& take_operand();
  bool next_is_predicate() const;

  /// Each of these binds the next operand. Lists and pairs give one slot for each item.
  std::size_t outputs();
  std::size_t inputs(Type type);
  void output();
  void input(Type type);
  void address(Space space, u32 bytes);
  /// Binds an address operand to a new part of the instruction.
  void address_of_part(Space space, u32 bytes, u16 flags);
  /// For a register that may have a selector, as in `r1.b2`. Both return the selector.
  std::string_view selected_output();
  std::string_view selected_input();
  /// For `[object, {x, y}]`. The object is the first input. Returns the number of coordinates.
  std::size_t object_and_coordinates(Type type);
  void add_constant_input(u64 value);

  RoutineBuilder& routine() const { return routine_; }
  const Kernel& kernel() const;
  void finish() const;

  Instruction& instruction;

 private:
  void bind_output(const ptx::Operand& operand);
  void bind_input(const ptx::Operand& operand, Type type);
  Slot sum(Slot base, u64 offset);

  RoutineBuilder& routine_;
  const ptx::Statement& statement_;
  std::vector<std::string_view> modifiers_;
  std::size_t next_operand_ = 0;
};

}  // namespace sim
