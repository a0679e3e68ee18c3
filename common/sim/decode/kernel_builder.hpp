#pragma once

#include <memory>
#include <unordered_map>

#include "sim/decode/module.hpp"

namespace sim {

/// Links one kernel: finds the functions that it can reach, lays out its parameters and shared
/// memory, and has each function decoded.
class KernelBuilder {
 public:
  KernelBuilder(Module& module, Report& report) : module_(module), report_(report) {}

  std::unique_ptr<Kernel> build(const Symbol& entry);

  Module& module() const { return module_; }
  Report& report() const { return report_; }
  Kernel& kernel() const { return *kernel_; }
  Slot constant(u64 value);
  u32 line_of(SiteId site);
  /// Where a shared, global or constant variable, or a parameter of the kernel, is in its space.
  u64 address_of(const ptx::Variable& variable) const;

 private:
  void reach(const Symbol& symbol);
  void scan(const Symbol& symbol);
  void scan_operand(const ptx::Operand& operand, const ptx::Unit& unit);
  void reach_functions_in_tables();
  void lay_out_shared_memory();
  void lay_out_parameters(const ptx::Function& function);

  Module& module_;
  Report& report_;
  std::unique_ptr<Kernel> kernel_;
  std::vector<const Symbol*> functions_;
  std::vector<const ptx::Variable*> shared_;
  std::unordered_map<const ptx::Variable*, u64> addresses_;
  std::unordered_map<u64, Slot> constant_slots_;
  std::unordered_map<SiteId, u32> lines_;
  bool calls_through_pointers_ = false;
};

}  // namespace sim
