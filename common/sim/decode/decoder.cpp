#include "sim/decode/decoder.hpp"

#include <algorithm>
#include <utility>

#include "sim/decode/lanewise.hpp"
#include "sim/decode/routine_builder.hpp"
#include "sim/decode/special_registers.hpp"

namespace sim {

using OperandKind = ptx::Operand::Kind;

bool Decoder::take(std::string_view modifier) { return take_any({modifier}).has_value(); }

std::optional<u32> Decoder::take_any(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return static_cast<u32>(position);
}

u32 Decoder::take_one(std::initializer_list<std::string_view> choices) {
  const auto choice = take_any(choices);
  if (!choice) unsupported("this form is not implemented");
  return *choice;
}

void Decoder::take_prefixed(std::string_view prefix) {
  std::erase_if(modifiers_,
                [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

std::string_view Decoder::take_starting_with(std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view modifier : modifiers_) {
    if (std::ranges::any_of(prefixes, [&](auto prefix) { return modifier.starts_with(prefix); })) {
      take(modifier);
      return modifier;
    }
  }
  return {};
}

Type Decoder::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier)) {
      take(modifier);
      if (instruction.type.bytes == 0) instruction.type = *type;
      return *type;
    }
  }
  unsupported("this type is not implemented");
}

std::optional<Type> Decoder::peek_type() const {
  for (auto modifier = modifiers_.rbegin(); modifier != modifiers_.rend(); ++modifier) {
    if (const auto type = type_named(*modifier)) return type;
  }
  return std::nullopt;
}

Space Decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    // An address itself tells which block of the cluster it belongs to.
    const auto space = modifier == "shared::cluster" ? Space::Shared : space_named(modifier);
    if (space && space != Space::Register) {
      take(modifier);
      return *space;
    }
  }
  return Space::Generic;
}

void Decoder::take_float_modes() {
  if (const auto rounding = take_any({"rn", "rz", "rm", "rp"})) {
    instruction.rounding = static_cast<Rounding>(*rounding);
  }
  instruction.flush_subnormals = take("ftz");
  instruction.saturate = take("sat");
}

const ptx::Operand& Decoder::peek_operand(std::size_t ahead) const {
  if (ahead >= operands_left()) unsupported("it has too few operands");
  return statement_.operands[next_operand_ + ahead];
}

const ptx::Operand& Decoder::take_operand() {
  const ptx::Operand& operand = peek_operand();
  ++next_operand_;
  return operand;
}

bool Decoder::next_is_predicate() const {
  const auto next = routine_.find_register(peek_operand().name);
  return next && next->type.is_predicate();
}

void Decoder::bind_output(const ptx::Operand& operand) {
  if (operand.name == "_") return instruction.out.push_back(kDiscardSlot);
  const auto target = routine_.find_register(operand.name);
  if (!target || operand.kind != OperandKind::Name || !operand.component.empty()) {
    unsupported("its result does not go to a plain register");
  }
  instruction.out.push_back(target->slot);
  if (target->type.bytes > sizeof(u64)) instruction.out.push_back(target->slot + 1);
}

Slot Decoder::sum(Slot base, u64 offset) {
  KernelBuilder& kernel = routine_.kernel();
  if (base == kernel.constant(0)) return kernel.constant(offset);
  if (offset == 0) return base;
  return routine_.prepend(lanewise_handler([](u64 a, u64 b) { return a + b; }), "add",
                          {base, kernel.constant(offset)});
}

void Decoder::bind_input(const ptx::Operand& operand, Type type) {
  std::vector<Slot>& in = instruction.in;
  if (operand.kind == OperandKind::Literal) {
    return add_constant_input(operand.literal.as(type) ^ (operand.negated ? kAllLanes : 0));
  }
  if (operand.kind != OperandKind::Name) unsupported("an operand has an unexpected form");
  if (operand.name == "WARP_SZ") return add_constant_input(kWarpSize);

  if (const auto source = routine_.find_register(operand.name)) {
    if (!operand.component.empty()) unsupported("parts of registers are not implemented");
    in.push_back(operand.negated ? routine_.prepend(copy_predicate<true>, "not", {source->slot})
                                 : sum(source->slot, operand.literal.bits));
    if (source->type.bytes > sizeof(u64)) in.push_back(source->slot + 1);
  } else if (const auto place = routine_.find_place(operand.name)) {
    in.push_back(sum(place->base, place->offset + operand.literal.bits));
  } else if (const auto special = special_register(operand.name, operand.component)) {
    in.push_back(routine_.prepend(special->read, "special", {}, special->variant));
    routine_.last_instruction().reads_uniform = special->is_uniform;
  } else {
    unsupported("'", operand.name, "' is not known");
  }
}

std::size_t Decoder::outputs() {
  const ptx::Operand& operand = take_operand();
  const std::size_t before = instruction.out.size();
  if (operand.items.empty()) bind_output(operand);
  for (const ptx::Operand& item : operand.items) bind_output(item);
  return instruction.out.size() - before;
}

std::size_t Decoder::inputs(Type type) {
  const ptx::Operand& operand = take_operand();
  const std::size_t before = instruction.in.size();
  if (operand.items.empty()) bind_input(operand, type);
  for (const ptx::Operand& item : operand.items) bind_input(item, type);
  return instruction.in.size() - before;
}

void Decoder::output() {
  if (outputs() != 1) unsupported("it has more results than expected");
}

void Decoder::input(Type type) {
  if (inputs(type) != 1) unsupported("an operand is wider than expected");
}

std::string_view Decoder::selected_output() {
  ptx::Operand operand = take_operand();
  const std::string_view selector = std::exchange(operand.component, {});
  bind_output(operand);
  return selector;
}

std::string_view Decoder::selected_input() {
  ptx::Operand operand = take_operand();
  const std::string_view selector = std::exchange(operand.component, {});
  bind_input(operand, kB32);
  return selector;
}

std::size_t Decoder::object_and_coordinates(Type type) {
  ptx::Operand operand = take_operand();
  if (operand.kind != OperandKind::Address || operand.items.size() != 1) {
    unsupported("this form of address is not implemented");
  }
  operand.kind = OperandKind::Name;
  bind_input(operand, kB64);
  const ptx::Operand& list = operand.items.front();
  if (list.items.empty()) bind_input(list, type);
  for (const ptx::Operand& item : list.items) bind_input(item, type);
  return std::max<std::size_t>(list.items.size(), 1);
}

void Decoder::add_constant_input(u64 value) {
  instruction.in.push_back(routine_.kernel().constant(value));
}

void Decoder::address(Space space, u32 bytes) {
  const ptx::Operand& operand = take_operand();
  if (operand.kind != OperandKind::Address || !operand.items.empty() || bytes > 32) {
    unsupported("this form of address is not implemented");
  }
  MemoryAccess& memory = instruction.memory;
  memory.space = space;
  memory.bytes = memory.counted_bytes = static_cast<u8>(bytes);
  memory.offset = operand.literal.bits;
  if (instruction.in_library) memory.flags |= kInLibrary;

  if (operand.name.empty()) {
    memory.base = routine_.kernel().constant(0);
  } else if (const auto base = routine_.find_register(operand.name)) {
    memory.base = base->slot;
  } else if (const auto place = routine_.find_place(operand.name)) {
    memory.base = place->base;
    memory.offset += place->offset;
    memory.is_argument = space == Space::Parameter && place->space == Space::Local;
    memory.space = place->space;
  } else {
    unsupported("'", operand.name, "' is not known");
  }
}

void Decoder::address_of_part(Space space, u32 bytes, u16 flags) {
  Instruction part;
  const MemoryAccess own = std::exchange(instruction.memory, {});
  address(space, bytes);
  part.memory = std::exchange(instruction.memory, own);
  part.memory.flags |= flags;
  part.line = instruction.line;
  instruction.parts.push_back(std::move(part));
}

const Kernel& Decoder::kernel() const { return routine_.kernel().kernel(); }

void Decoder::finish() const {
  if (!modifiers_.empty()) unsupported(".", modifiers_.front(), " is not implemented");
  if (operands_left() != 0) unsupported("it has more operands than expected");
}

}  // namespace sim
