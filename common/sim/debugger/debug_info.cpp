#include "sim/debugger/debug_info.hpp"

#include <algorithm>
#include <set>

#include "sim/decode/source_map.hpp"

namespace sim::debug {
namespace {

std::map<u64, DebugInfo>& units_read() {
  static auto& units = *new std::map<u64, DebugInfo>;
  return units;
}

using Writers = std::multimap<std::string_view, u32>;

Writers writers_of_registers(const ptx::Function& function) {
  Writers writers;
  for (u32 index = 0; index < function.statements.size(); ++index) {
    const std::vector<ptx::Operand>& operands = function.statements[index].operands;
    if (function.scopes[function.statements[index].scope].is_inlined) continue;
    if (operands.empty() || operands[0].kind == ptx::Operand::Kind::Address) continue;
    writers.emplace(operands[0].name, index);
    for (const ptx::Operand& item : operands[0].items) writers.emplace(item.name, index);
  }
  return writers;
}

/// A location list follows the order of the text, and so is wrong after most branches. What holds
/// is that a variable moves where an entry begins, and where the entry's register is written.
void find_moves(SourceScope& scope, const Writers& writers, FunctionInfo& info) {
  for (SourceVariable& variable : scope.variables) {
    if (!variable.moves()) continue;
    variable.first_storage = info.storage_count;
    info.storage_count += variable.storage.size();
    for (u32 index = 0; index < variable.storage.size(); ++index) {
      const Storage& storage = variable.storage[index];
      if (storage.is_listed) info.points.at(storage.begin).moves.push_back({&variable, index});
      for (auto [each, end] = writers.equal_range(storage.name); each != end; ++each) {
        const u32 after = each->second + 1;
        if (storage.kind == Storage::Kind::Register && after > storage.begin && after < storage.end)
          info.points[after].moves.push_back({&variable, index});
      }
    }
  }
  for (SourceScope& inner : scope.inner) find_moves(inner, writers, info);
}

void find_points(const ptx::Unit& unit, const ptx::Function& function, FunctionInfo& info) {
  info.is_kernel = function.is_kernel;
  info.points.resize(function.statements.size() + 1);
  std::set<std::pair<const SourceScope*, SourceLine>> lines_begun;
  std::set<const SourceScope*> functions_begun;
  SourceLine line;
  std::map<const std::string*, bool> is_users_by_file{{nullptr, false}};
  const auto is_users = [&](SourceLine where) {
    const auto [entry, added] = is_users_by_file.try_emplace(where.file);
    if (added) entry->second = is_users_file(*where.file);
    return entry->second;
  };
  for (u32 index = 0; index < function.statements.size(); ++index) {
    const int location = function.statements[index].location;
    const ptx::Position at = location < 0 ? ptx::Position{} : function.locations[location].position;
    if (at.line != 0) line = {source_file(unit, at.file), at.line};
    Point& point = info.points[index];
    point.own_line = point.line = line;
    std::vector<const SourceScope*> calls = info.scopes_at(index);
    std::erase_if(calls, [](const SourceScope* scope) { return scope->function.empty(); });
    // Line 0 is code that belongs to no line, and column 0 is a prologue.
    point.is_stop = is_users(line) && at.line != 0 && at.column != 0;
    for (; calls.size() > 1 && !is_users(point.line); calls.pop_back()) {
      point.line = calls.back()->call;
      point.is_stop = is_users(point.line) && at.line != 0;
    }
    const SourceScope* owner = calls.back();
    point.inlined_calls = static_cast<u32>(calls.size() - 1);
    if (!point.is_stop) continue;
    point.begins_line = lines_begun.emplace(owner, point.line).second;
    if (functions_begun.insert(owner).second) point.begins_function = owner;
  }
  info.points.back().own_line = info.points.back().line = line;
  find_moves(info.scope, writers_of_registers(function), info);
}

}  // namespace

std::vector<const SourceScope*> FunctionInfo::scopes_at(u32 statement) const {
  std::vector<const SourceScope*> scopes{&scope};
  for (;;) {
    // A scope whose code is in pieces spans what lies between them, so the narrowest counts.
    const SourceScope* narrowest = nullptr;
    for (const SourceScope& inner : scopes.back()->inner) {
      if (statement < inner.begin || statement >= inner.end) continue;
      if (!narrowest || inner.end - inner.begin < narrowest->end - narrowest->begin)
        narrowest = &inner;
    }
    if (!narrowest) return scopes;
    scopes.push_back(narrowest);
  }
}

const std::string* source_file(const ptx::Unit& unit, u64 number) {
  static auto& paths = *new std::set<std::string>;
  const auto found = unit.files.find(static_cast<u32>(number));
  return found == unit.files.end() ? nullptr : &*paths.emplace(found->second).first;
}

const DebugInfo& debug_info_of(const ptx::Unit& unit) {
  u64 key = unit.architecture;
  for (const auto& [name, body] : unit.sections)
    key = mix(key, std::hash<std::string_view>{}(body));
  if (const auto found = units_read().find(key); found != units_read().end()) return found->second;

  DebugInfo info;
  read_dwarf(unit, info);
  for (const ptx::Function& function : unit.functions) {
    if (const auto found = info.functions.find(function.name); found != info.functions.end())
      find_points(unit, function, found->second);
  }
  return units_read()[key] = std::move(info);
}

std::vector<const DebugInfo*> all_debug_info() {
  std::vector<const DebugInfo*> all;
  for (const auto& [key, info] : units_read()) all.push_back(&info);
  return all;
}

}  // namespace sim::debug
