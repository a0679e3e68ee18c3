#pragma once

#include <memory>
#include <unordered_map>

#include "ptx/syntax.hpp"
#include "sim/memory/global_memory.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

class Decoder;

/// Gives a statement its handler. Throws Unsupported.
using InstructionSet = void (*)(Decoder&);

/// A function or variable declared outside all functions.
struct Symbol {
  const ptx::Unit* unit = nullptr;
  const ptx::Function* function = nullptr;
  const ptx::Variable* variable = nullptr;
  u64 address = 0;  ///< Shared variables have none: each kernel places them.
};

/// The linked device code of one executable or shared library, with its variables in memory.
class Module {
 public:
  /// The texts and the cubin, which may be empty, must outlive the module. Throws Unsupported.
  Module(const std::vector<std::string_view>& texts, std::string_view cubin, GlobalMemory& memory,
         Report& report, InstructionSet instruction_set);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// What a name means inside a unit; with no unit, what it means to the host. Null if nothing.
  const Symbol* find(std::string_view name, const ptx::Unit* from = nullptr) const;
  const Symbol* function_at(u64 address) const;
  const std::deque<Symbol>& symbols() const { return symbols_; }

  InstructionSet instruction_set() const { return instruction_set_; }

  /// Decodes the kernel on first use. Throws Unsupported.
  Kernel& kernel(const Symbol& entry);

  /// Gives every variable its initial value again.
  void initialize_variables();

  /// Makes room in global memory for a variable, and returns its address.
  u64 allocate(const ptx::Variable& variable, const ptx::Unit& unit);

 private:
  using Names = std::unordered_map<std::string_view, const Symbol*>;

  void define(Symbol symbol, std::string_view name, ptx::Linkage linkage);
  void initialize(const Symbol& symbol);
  void release_variables();

  GlobalMemory& memory_;
  Report& report_;
  InstructionSet instruction_set_;
  std::string_view cubin_;
  std::deque<ptx::Unit> units_;
  std::deque<Symbol> symbols_;
  std::vector<Symbol> allocated_;
  Names exported_;
  std::unordered_map<const ptx::Unit*, Names> internal_;
  std::unordered_map<const Symbol*, std::unique_ptr<Kernel>> kernels_;
  bool linked_ = false;
};

}  // namespace sim
