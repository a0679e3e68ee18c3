#include "sim/debugger/inspector.hpp"

#include <algorithm>
#include <ranges>

#include "ptx/text.hpp"
#include "sim/debugger/console.hpp"
#include "sim/decode/source_map.hpp"

namespace sim::debug {
namespace {

constexpr const char* kNotSet = "not set yet";
constexpr const char* kNotKept = "optimised out";

Value dim3_value(Dim3 position) {
  const DataType* part = find_type("unsigned");
  static const DataType& type =
      keep_type({.kind = DataType::Kind::Struct,
                 .name = "dim3",
                 .bytes = sizeof position,
                 .members = {{"x", part, 0}, {"y", part, 4}, {"z", part, 8}}});
  Value value = integer_value(type, 0);
  write_as(value.contents.bytes.data(), position);
  return value;
}

std::optional<Value> built_in_variable(Thread thread, const std::string& name) {
  const Coordinates at = coordinates_of(thread);
  if (name == "threadIdx") return dim3_value(at.thread);
  if (name == "blockIdx") return dim3_value(at.block);
  if (name == "blockDim") return dim3_value(at.block_size);
  if (name == "gridDim") return dim3_value(at.grid_size);
  if (name == "warpSize") return integer_value(*find_type("int"), kWarpSize);
  if (name == "$warp") return integer_value(*find_type("int"), at.warp);
  if (name == "$lane") return integer_value(*find_type("int"), thread.lane);
  return std::nullopt;
}

/// Memory and registers still hold something from earlier, as from the last round of a loop.
bool is_declared_later(const StackFrame& frame, const SourceVariable& variable) {
  if (variable.is_parameter || variable.is_static) return false;
  const bool is_at_start = frame.point->begins_line && frame.point->line == frame.line;
  return variable.line > frame.line.number || (variable.line == frame.line.number && is_at_start);
}

}  // namespace

const Inspector::Code& Inspector::code_of(const Activation& call) {
  const auto [entry, added] = codes_.try_emplace(call.origin);
  Code& code = entry->second;
  if (!added || !call.origin) return code;
  code.origin = shared_origin(call);
  try {
    code.info = &debug_info_of(*call.origin->unit);
  } catch (const std::exception& error) {
    complain(text("The debugger cannot look into ", readable_name(call.origin->function->name),
                  ": ", error.what(), "."));
    return code;
  }
  const auto found = code.info->functions.find(call.origin->function->name);
  if (found != code.info->functions.end()) code.function = &found->second;
  const std::vector<u32>& first = call.origin->first_instruction;
  for (u32 statement = 0; statement + 1 < first.size(); ++statement)
    code.statement_of.resize(first[statement + 1], statement);
  code.statement_of.push_back(static_cast<u32>(first.size() - 1));
  return code;
}

const Point* Inspector::follow(const Step& step) {
  if (!step.at.origin) return nullptr;
  const Code& code = code_of(step.at);
  if (!code.function) return nullptr;
  if (step.at.instruction == 0) holders_[step.at.frame].assign(code.function->storage_count, 0);
  const u32 statement = code.statement_of[step.at.instruction];
  if (code.origin->first_instruction[statement] != step.at.instruction) return nullptr;

  const Point& point = code.function->points[statement];
  for (const auto& [variable, storage] : point.moves) {
    LaneMask* holders = &holders_[step.at.frame][variable->first_storage];
    for (std::size_t index = 0; index < variable->storage.size(); ++index)
      holders[index] &= ~step.path;
    holders[storage] |= step.path;
  }
  return &point;
}

std::vector<StackFrame> Inspector::stack_of(Thread thread) {
  std::vector<StackFrame> stack;
  for (const Activation& call : activations_of(thread)) {
    const Code& code = code_of(call);
    StackFrame frame{call, {call.depth, 0}, "a function without -G"};
    if (!code.function) {
      if (call.origin) frame.function = readable_name(call.origin->function->name);
      stack.push_back(frame);
      continue;
    }
    const u32 statement = code.statement_of[call.instruction];
    frame.info = code.info;
    frame.point = &code.function->points[statement];
    frame.line = frame.point->own_line;
    const std::vector<const SourceScope*> scopes = code.function->scopes_at(statement);
    for (const SourceScope* scope : scopes)
      frame.level.inlined_calls += scope != scopes.front() && !scope->function.empty();
    for (const SourceScope* scope : std::views::reverse(scopes)) {
      frame.scopes.insert(frame.scopes.begin(), scope);
      if (scope->function.empty()) continue;
      frame.function = scope->function;
      frame.is_users = frame.line.file && is_users_file(*frame.line.file);
      stack.push_back(frame);
      frame.scopes.clear();
      frame.line = scope->call;
      --frame.level.inlined_calls;
    }
  }
  return stack;
}

const Storage* Inspector::storage_of(int lane, const StackFrame& frame,
                                     const SourceVariable& variable) {
  if (!variable.moves()) return variable.storage.data();
  // A thread that waits for its turn has not made the moves of its point yet.
  for (const Move& move : std::views::reverse(frame.point->moves)) {
    if (move.variable == &variable) return &variable.storage[move.storage];
  }
  const std::vector<LaneMask>& holders = holders_[frame.call.frame];
  for (std::size_t index = 0; index < variable.storage.size() && frame.call.instruction > 0;
       ++index) {
    if (has_lane(holders.at(variable.first_storage + index), lane)) return &variable.storage[index];
  }
  return nullptr;
}

Value Inspector::value_of(Thread thread, const StackFrame& frame, const SourceVariable& variable) {
  Value value{.type = variable.type, .absence = kNotKept};
  if (variable.storage.empty()) return referent(value, memory);
  const Storage* storage = storage_of(thread.lane, frame, variable);
  if (storage && storage->kind == Storage::Kind::Constant && !storage->is_listed) {
    value = integer_value(*variable.type, 0);
    std::copy_n(storage->constant.begin(), std::min(storage->constant.size(), variable.type->bytes),
                value.contents.bytes.begin());
  } else if (!storage || is_declared_later(frame, variable)) {
    value.absence = kNotSet;
  } else if (storage->kind == Storage::Kind::Constant) {
    value = integer_value(*variable.type, read_as<u64>(storage->constant.data()));
  } else if (storage->kind == Storage::Kind::Register && variable.type->bytes <= sizeof(u64)) {
    if (const auto contents = read_register(frame.call, thread.lane, storage->name)) {
      value = {.type = variable.type, .contents = *contents};
      value.contents.bytes.resize(variable.type->bytes);
      value.contents.quality.resize(variable.type->bytes);
    }
  } else if (storage->kind == Storage::Kind::Memory) {
    if (const auto address = address_of(thread, frame.call, storage->name))
      value = {variable.type, *address + storage->offset};
  }
  // The launch gives the size of an extern __shared__ array.
  if (value.address && value.type->kind == DataType::Kind::Array && value.type->count == 0) {
    const auto whole = memory.allocation_at(*value.address);
    const DataType& element = *value.type->element;
    if (whole && element.bytes > 0) value.type = &array_of(element, whole->bytes / element.bytes);
  }
  return referent(value, memory);
}

std::vector<std::pair<const SourceVariable*, Value>> Inspector::statics(Thread thread,
                                                                        const StackFrame& frame) {
  std::vector<std::pair<const SourceVariable*, Value>> result;
  if (!frame.info) return result;
  // A kernel's own shared variables are known to its frame alone.
  const std::vector<StackFrame> stack = stack_of(thread);
  for (const SourceVariable& variable : frame.info->statics) {
    Value value = value_of(thread, frame, variable);
    if (value.absence && stack.back().info) value = value_of(thread, stack.back(), variable);
    if (!value.absence) result.emplace_back(&variable, std::move(value));
  }
  return result;
}

std::optional<Value> Inspector::look_up(Thread thread, const StackFrame& frame,
                                        const std::string& name) {
  const SourceVariable *later = nullptr, *self = nullptr;
  for (const SourceScope* scope : std::views::reverse(frame.scopes)) {
    for (const SourceVariable& variable : scope->variables) {
      if (variable.name == "this") self = &variable;
      if (variable.name != name) continue;
      if (!is_declared_later(frame, variable)) return value_of(thread, frame, variable);
      later = &variable;
    }
  }
  if (later) return value_of(thread, frame, *later);
  // This also finds what a lambda has captured.
  if (const Value pointer = self ? value_of(thread, frame, *self) : Value{};
      self && !pointer.absence) {
    if (auto member = find_member(pointee_of(operand_from(pointer, memory)), name, memory))
      return member;
  }
  if (auto value = built_in_variable(thread, name)) return value;

  const std::string unqualified = name.substr(name.rfind(':') + 1);
  for (const auto& [variable, value] : statics(thread, frame)) {
    if (variable->name == unqualified) return value;
  }
  if (!frame.info) return std::nullopt;
  for (auto [each, end] = frame.info->enumerators.equal_range(unqualified); each != end; ++each) {
    const auto [type, number] = each->second;
    if (std::next(each) == end || name.ends_with(type->name + "::" + unqualified))
      return integer_value(*type, number);
  }
  return std::nullopt;
}

std::size_t users_frame(const std::vector<StackFrame>& stack) {
  const auto found = std::ranges::find_if(stack, &StackFrame::is_users);
  return found == stack.end() ? 0 : found - stack.begin();
}

}  // namespace sim::debug
