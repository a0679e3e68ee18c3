#include "sim/decode/routine_builder.hpp"

#include <algorithm>
#include <charconv>

#include "sim/decode/decoder.hpp"
#include "sim/program/analysis.hpp"
#include "sim/program/origin.hpp"

namespace sim {
namespace {

constexpr u64 kMaxFrameBytes = 512 << 10;  // A GPU's limit for a thread.

std::string spelling(const ptx::Statement& statement) {
  if (statement.opcode.empty()) return std::string(statement.source.substr(0, 80));
  std::string name(statement.opcode);
  for (const std::string_view modifier : statement.modifiers) name.append(".").append(modifier);
  return name;
}

}  // namespace

void RoutineBuilder::build() {
  routine_.name = function_.name;
  lay_out_frame();
  attribution_ = attribute_by_name(function_);
  const auto attributions = attribute_locations(function_, unit_, kernel_.report());
  std::vector<u32> first_instruction;  // Of each statement.
  for (const ptx::Statement& statement : function_.statements) {
    first_instruction.push_back(static_cast<u32>(routine_.code.size()));
    if (statement.location >= 0) attribution_ = attributions[statement.location];
    decode(statement);
    routine_.code.back().statement = &statement;
  }
  first_instruction.push_back(static_cast<u32>(routine_.code.size()));
  ptx::Statement final_return;
  final_return.opcode = "ret";
  decode(final_return);

  for (Instruction& instruction : routine_.code) {
    for (u32& target : instruction.targets) target = first_instruction[target];
  }
  rank_instructions(routine_);
  merge_shared_accesses(routine_, kernel_.kernel());
  find_unset_registers(routine_);
  if (unit_.is_debuggable) {
    analyse_unoptimised(routine_, kernel_.kernel());
    return keep_origin(std::move(first_instruction));
  }
  classify_communication(routine_, kernel_.kernel());
  mark_straight_instructions(routine_);
  mark_skipped_barriers(routine_);
  mark_struct_copies(routine_);
  mark_tested_loads(routine_, kernel_.kernel());
  if (function_.is_kernel) find_uniform_values(routine_);
}

void RoutineBuilder::keep_origin(std::vector<u32> first_instruction) {
  Origin origin{&unit_, &function_, std::move(first_instruction), {}, {}};
  for (const auto& [key, slot] : slots_) {
    const ptx::Variable& variable = function_.variables[key.first];
    origin.registers.try_emplace(
        variable.numbered == 0 ? text(variable.name) : text(variable.name, key.second), slot);
  }
  scope_ = 0;
  for (const auto& [name, index] : function_.scopes.front().variables) {
    if (function_.variables[index].space == Space::Register) continue;
    if (const auto place = find_place(name))
      origin.variables[text(name)] = {place->space, place->offset};
  }
  routine_.origin = std::make_shared<const Origin>(std::move(origin));
}

void RoutineBuilder::lay_out_frame() {
  u64 end = 0;
  const u32 signature = function_.result_count + function_.parameter_count;
  // Local arrays go last, so that running off the end of one leaves the frame and is noticed.
  for (const Space space : {Space::Parameter, Space::Local}) {
    routine_.arrays_start = static_cast<u32>(end);
    for (u32 index = function_.is_kernel ? signature : 0; index < function_.variables.size();
         ++index) {
      const ptx::Variable& variable = function_.variables[index];
      if (variable.space != space) continue;
      const u64 offset = round_up(end, variable.alignment);
      end = offset + variable.bytes;
      if (end > kMaxFrameBytes) unsupported("a function with ", end, " bytes of local memory");
      const Extent extent{static_cast<u32>(offset), static_cast<u32>(variable.bytes)};
      frame_[index] = extent;
      if (index < function_.result_count) {
        routine_.results.push_back(extent);
      } else if (index < signature) {
        routine_.parameters.push_back(extent);
      }
    }
  }
  routine_.frame_bytes = static_cast<u32>(end);
}

Instruction RoutineBuilder::blank_instruction() const {
  Instruction instruction;
  instruction.site = attribution_.site;
  instruction.in_toolkit = attribution_.in_toolkit;
  instruction.in_library = attribution_.in_library;
  instruction.line = kernel_.line_of(attribution_.site);
  return instruction;
}

void RoutineBuilder::decode(const ptx::Statement& statement) {
  scope_ = statement.scope;
  Instruction instruction = blank_instruction();
  instruction.opcode = statement.opcode;
  try {
    if (!statement.guard.empty()) {
      const auto guard = find_register(statement.guard);
      if (!guard) unsupported("its guard is not a register");
      instruction.guard = guard->slot;
      instruction.guard_negated = statement.guard_negated;
    }
    Decoder decoder(*this, statement, instruction);
    kernel_.module().instruction_set()(decoder);
    decoder.finish();
  } catch (const Unsupported& reason) {
    // Refusing only on arrival lets kernels run that never take the path with this instruction.
    Instruction refusal = blank_instruction();
    refusal.guard = instruction.guard;
    refusal.guard_negated = instruction.guard_negated;
    refusal.excuse = text("the PTX instruction '", spelling(statement), "': ", reason.what());
    refusal.run = [](Warp&, const Instruction& self, LaneMask) { throw Unsupported(self.excuse); };
    instruction = std::move(refusal);
  }
  routine_.code.push_back(std::move(instruction));
}

Slot RoutineBuilder::prepend(Handler run, std::string_view opcode, std::vector<Slot> inputs,
                             u32 variant) {
  Instruction& helper = routine_.code.emplace_back(blank_instruction());
  helper.run = run;
  helper.opcode = opcode;
  helper.type = kB64;
  helper.variant = variant;
  helper.in = std::move(inputs);
  helper.out = {routine_.slot_count++};
  return helper.out[0];
}

template <class Table>
const typename Table::mapped_type* RoutineBuilder::in_scope(Table ptx::Scope::* table,
                                                            std::string_view name) const {
  for (int scope = static_cast<int>(scope_); scope >= 0; scope = function_.scopes[scope].parent) {
    const Table& names = function_.scopes[scope].*table;
    if (const auto found = names.find(name); found != names.end()) return &found->second;
  }
  return nullptr;
}

std::optional<RoutineBuilder::Register> RoutineBuilder::find_register(std::string_view name) {
  u32 number = 0;
  const u32* index = in_scope(&ptx::Scope::variables, name);
  if (!index || function_.variables[*index].numbered != 0) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    index = in_scope(&ptx::Scope::variables, name.substr(0, digits));
    const auto parsed = std::from_chars(name.data() + digits, name.data() + name.size(), number);
    if (!index || parsed.ec != std::errc() || number >= function_.variables[*index].numbered) {
      return std::nullopt;
    }
  }
  const ptx::Variable& variable = function_.variables[*index];
  if (variable.space != Space::Register) return std::nullopt;
  if (variable.bytes != variable.type.bytes) unsupported("vector registers are not implemented");
  const auto [entry, added] = slots_.try_emplace({*index, number}, routine_.slot_count);
  if (added) routine_.slot_count += variable.bytes > sizeof(u64) ? 2 : 1;
  return Register{entry->second, variable.type};
}

std::optional<RoutineBuilder::Place> RoutineBuilder::find_place(std::string_view name) {
  const ptx::Variable* variable = nullptr;
  if (const u32* index = in_scope(&ptx::Scope::variables, name)) {
    if (const auto local = frame_.find(*index); local != frame_.end()) {
      return Place{kFrameBaseSlot, local->second.offset, Space::Local};
    }
    variable = &function_.variables[*index];
  } else if (const Symbol* symbol = kernel_.module().find(name, &unit_)) {
    if (symbol->function) return Place{kernel_.constant(0), symbol->address, Space::Generic};
    variable = symbol->variable;
  } else {
    return std::nullopt;
  }
  return Place{kernel_.constant(0), kernel_.address_of(*variable), variable->space};
}

const Routine* RoutineBuilder::find_routine(std::string_view name) const {
  const Symbol* symbol = kernel_.module().find(name, &unit_);
  if (!symbol || !symbol->function || symbol->function->is_kernel) return nullptr;
  const auto found = kernel_.kernel().routine_at.find(symbol->address);
  return found == kernel_.kernel().routine_at.end() ? nullptr : found->second;
}

Extent RoutineBuilder::frame_variable(std::string_view name) const {
  const u32* index = in_scope(&ptx::Scope::variables, name);
  if (!index || !frame_.contains(*index)) unsupported("'", name, "' is not a .param variable");
  return frame_.at(*index);
}

u32 RoutineBuilder::label(std::string_view name) const {
  const u32* statement = in_scope(&ptx::Scope::labels, name);
  if (!statement) unsupported("there is no label '", name, "'");
  return *statement;
}

std::vector<u32> RoutineBuilder::branch_table(std::string_view name) const {
  const auto* labels = in_scope(&ptx::Scope::branch_tables, name);
  if (!labels) unsupported("there is no branch table '", name, "'");
  std::vector<u32> targets;
  for (const std::string_view target : *labels) targets.push_back(label(target));
  return targets;
}

}  // namespace sim
