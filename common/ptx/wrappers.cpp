#include "ptx/wrappers.hpp"

#include <algorithm>

namespace sim::ptx {
namespace {

constexpr std::size_t kMostWrapperStatements = 64;
constexpr int kMostNestedWrappers = 4;

std::optional<u32> variable_named(const Function& function, u32 scope, std::string_view name) {
  for (int each = static_cast<int>(scope); each >= 0; each = function.scopes[each].parent) {
    const auto& names = function.scopes[each].variables;
    if (const auto found = names.find(name); found != names.end()) return found->second;
  }
  return std::nullopt;
}

/// Which operand of an ld.param or st.param is the address.
std::optional<std::size_t> parameter_operand(const Statement& statement) {
  if (statement.modifiers.empty() || statement.modifiers[0] != "param" ||
      statement.operands.size() != 2 || (statement.opcode != "ld" && statement.opcode != "st")) {
    return std::nullopt;
  }
  return statement.opcode == "ld" ? 1 : 0;
}

/// Whether a mov could do the same, if the parameter were a register.
bool moves_whole(const Statement& statement, std::size_t address, const Variable& parameter) {
  const auto type = type_named(statement.modifiers.back());
  const Operand& value = statement.operands[1 - address];
  const bool widens = value.name.starts_with("%rd") && parameter.bytes < sizeof(u64);
  return statement.modifiers.size() == 2 && type && type->bytes == parameter.bytes &&
         parameter.type.bytes == parameter.bytes && !widens;
}

/// Turns each access to a parameter that has become a register into a mov.
void move_instead(const Function& function, Statement& statement) {
  const auto address = parameter_operand(statement);
  if (!address) return;
  Operand& operand = statement.operands[*address];
  const auto index = variable_named(function, statement.scope, operand.name);
  if (!index || function.variables[*index].space != Space::Register) return;
  operand.kind = Operand::Kind::Name;
  statement.opcode = "mov";
  statement.modifiers.erase(statement.modifiers.begin());
}

class Inliner {
 public:
  Inliner(Unit& unit, bool (*has_wrappers)(std::string_view))
      : unit_(unit), has_wrappers_(has_wrappers) {}

  /// False if there was nothing to do.
  bool run_round() {
    wrappers_.clear();
    for (const Function& function : unit_.functions) {
      if (is_wrapper(function)) wrappers_[function.name] = &function;
    }
    bool has_changed = false;
    for (Function& function : unit_.functions) has_changed |= inline_into(function);
    return has_changed;
  }

 private:
  bool is_wrapper(const Function& function) const {
    const auto is_foreign = [&](const Location& location) {
      const auto file = unit_.files.find(location.position.file);
      return file == unit_.files.end() || !has_wrappers_(file->second);
    };
    const auto is_in_memory = [](const Variable& variable) {
      return variable.space != Space::Register && variable.space != Space::Parameter;
    };
    const auto is_obstacle = [&](const Statement& statement) {
      if ((statement.opcode == "ret") != (&statement == &function.statements.back())) return true;
      const auto address = parameter_operand(statement);
      if (!address) return statement.opcode == "call";
      const auto index =
          variable_named(function, statement.scope, statement.operands[*address].name);
      return !index || !moves_whole(statement, *address, function.variables[*index]);
    };
    return !function.is_kernel && function.statements.size() - 1 < kMostWrapperStatements &&
           std::ranges::none_of(function.locations, is_foreign) &&
           std::ranges::none_of(function.variables, is_in_memory) &&
           std::ranges::none_of(function.statements, is_obstacle);
  }

  /// The caller's variables for the results and then the arguments, if the call can be inlined.
  static std::optional<std::vector<u32>> passed_variables(const Function& caller, std::size_t call,
                                                          const Function& callee) {
    const Statement& statement = caller.statements[call];
    std::vector<u32> passed;
    for (const Operand& list : statement.operands) {
      for (const Operand& item : list.items) {
        const auto index = variable_named(caller, statement.scope, item.name);
        if (!index) return std::nullopt;
        passed.push_back(*index);
      }
    }
    if (passed.size() != callee.result_count + callee.parameter_count) return std::nullopt;
    // nvcc gives each call a pair of braces, which holds all uses of those variables.
    std::size_t first = call;
    while (first > 0 && caller.statements[first - 1].scope == statement.scope) --first;
    for (; first < caller.statements.size() && caller.statements[first].scope == statement.scope;
         ++first) {
      const Statement& each = caller.statements[first];
      const auto address = parameter_operand(each);
      if (!address) continue;
      const auto index = variable_named(caller, each.scope, each.operands[*address].name);
      if (!index || !moves_whole(each, *address, caller.variables[*index])) return std::nullopt;
    }
    return statement.scope != 0 && statement.guard.empty() ? std::optional(passed) : std::nullopt;
  }

  const Function* wrapper_called_by(const Statement& statement) const {
    if (statement.opcode != "call") return nullptr;
    const auto name = std::ranges::find(statement.operands, Operand::Kind::Name, &Operand::kind);
    const auto found =
        name == statement.operands.end() ? wrappers_.end() : wrappers_.find(name->name);
    return found == wrappers_.end() ? nullptr : found->second;
  }

  /// The callee's braces nest in the call's, where its parameters are the caller's variables.
  static void append_body(Function& caller, const Statement& call, const Function& callee,
                          const std::vector<u32>& passed, std::vector<Statement>& statements) {
    const auto first_variable = static_cast<u32>(caller.variables.size());
    const auto first_scope = static_cast<u32>(caller.scopes.size());
    for (const u32 index : passed) caller.variables[index].space = Space::Register;
    caller.variables.insert(caller.variables.end(), callee.variables.begin() + std::ssize(passed),
                            callee.variables.end());
    for (Scope scope : callee.scopes) {
      scope.is_inlined = true;
      scope.parent = static_cast<int>(scope.parent < 0 ? call.scope : scope.parent + first_scope);
      for (auto& [name, index] : scope.variables)
        index = index < passed.size() ? passed[index] : first_variable + index - passed.size();
      for (auto& [name, statement] : scope.labels)
        statement = statements.size() + std::min<u32>(statement, callee.statements.size() - 1);
      caller.scopes.push_back(std::move(scope));
    }
    for (std::size_t index = 0; index + 1 < callee.statements.size(); ++index) {
      Statement& statement = statements.emplace_back(callee.statements[index]);
      statement.scope += first_scope;
      statement.location = call.location;
    }
  }

  bool inline_into(Function& function) const {
    const auto calls_wrapper = [&](const Statement& each) {
      return wrapper_called_by(each) != nullptr;
    };
    if (std::ranges::none_of(function.statements, calls_wrapper)) return false;
    const std::size_t own_scopes = function.scopes.size();
    std::vector<Statement> statements;
    std::vector<u32> moved_to;
    for (std::size_t index = 0; index < function.statements.size(); ++index) {
      moved_to.push_back(static_cast<u32>(statements.size()));
      const Statement& statement = function.statements[index];
      const Function* callee = wrapper_called_by(statement);
      if (const auto passed = callee ? passed_variables(function, index, *callee) : std::nullopt) {
        append_body(function, statement, *callee, *passed, statements);
      } else {
        statements.push_back(statement);
      }
    }
    moved_to.push_back(static_cast<u32>(statements.size()));
    for (std::size_t scope = 0; scope < own_scopes; ++scope) {
      for (auto& [name, statement] : function.scopes[scope].labels) statement = moved_to[statement];
    }
    for (Statement& statement : statements) move_instead(function, statement);
    function.statements = std::move(statements);
    return function.scopes.size() > own_scopes;
  }

  Unit& unit_;
  bool (*has_wrappers_)(std::string_view);
  std::unordered_map<std::string_view, const Function*> wrappers_;
};

}  // namespace

void inline_wrappers(Unit& unit, bool (*has_wrappers)(std::string_view path)) {
  Inliner inliner(unit, has_wrappers);
  for (int round = 0; round < kMostNestedWrappers && inliner.run_round(); ++round) continue;
}

}  // namespace sim::ptx
