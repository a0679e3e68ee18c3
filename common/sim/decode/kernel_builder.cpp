#include "sim/decode/kernel_builder.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/decode/routine_builder.hpp"

namespace sim {
namespace {

constexpr u64 kSharedGap = 256;    // Whole rows of banks.
constexpr u64 kSwizzleGap = 1024;  // Whole patterns of a tensor map's swizzle.
constexpr u64 kMaxStaticSharedBytes = 256 << 10;
constexpr u64 kMaxParameterBytes = 32764;
constexpr std::size_t kLongestName = 160;  // The templates of Thrust run to thousands.
constexpr u32 kDefaultSharedLimit = 48 << 10;

}  // namespace

std::unique_ptr<Kernel> KernelBuilder::build(const Symbol& entry) {
  const ptx::Function& function = *entry.function;
  kernel_ = std::make_unique<Kernel>();
  kernel_->name = readable_name(function.name);
  if (kernel_->name.size() > kLongestName)
    kernel_->name.replace(kLongestName, std::string::npos, "...");
  kernel_->module = &module_;
  kernel_->max_threads = function.max_threads;
  kernel_->required_threads = function.required_threads;
  kernel_->required_cluster = function.required_cluster;
  kernel_->needs_cluster = function.needs_cluster;
  kernel_->max_cluster_blocks = function.max_cluster_blocks;
  kernel_->architecture = entry.unit->architecture;

  reach(entry);
  std::size_t scanned = 0;
  while (scanned < functions_.size()) scan(*functions_[scanned++]);
  if (calls_through_pointers_) reach_functions_in_tables();
  while (scanned < functions_.size()) scan(*functions_[scanned++]);

  lay_out_shared_memory();
  lay_out_parameters(function);
  for (std::size_t index = 0; index < functions_.size(); ++index) {
    RoutineBuilder(*this, *functions_[index], kernel_->routines[index]).build();
  }
  return std::move(kernel_);
}

void KernelBuilder::reach(const Symbol& symbol) {
  if (kernel_->routine_at.contains(symbol.address)) return;
  kernel_->routine_at[symbol.address] = &kernel_->routines.emplace_back();
  functions_.push_back(&symbol);
}

void KernelBuilder::scan(const Symbol& symbol) {
  for (const ptx::Variable& variable : symbol.function->variables) {
    if (variable.space == Space::Shared) shared_.push_back(&variable);
    if (variable.space == Space::Global || variable.space == Space::Constant) {
      addresses_[&variable] = module_.allocate(variable, *symbol.unit);
    }
  }
  for (const ptx::Statement& statement : symbol.function->statements) {
    for (const ptx::Operand& operand : statement.operands) scan_operand(operand, *symbol.unit);
    // Only an indirect call ends with a name after its arguments: that of its prototype.
    calls_through_pointers_ |= statement.opcode == "call" && statement.operands.size() > 1 &&
                               statement.operands.back().kind == ptx::Operand::Kind::Name;
  }
}

void KernelBuilder::scan_operand(const ptx::Operand& operand, const ptx::Unit& unit) {
  if (operand.name.empty() || operand.name[0] == '%') return;
  const Symbol* symbol = module_.find(operand.name, &unit);
  if (!symbol) return;
  if (symbol->function) {
    if (!symbol->function->is_kernel) reach(*symbol);
  } else if (addresses_.try_emplace(symbol->variable, symbol->address).second &&
             symbol->variable->space == Space::Shared) {
    shared_.push_back(symbol->variable);
  }
}

/// A pointer may come from a table or from another kernel, so any function whose address is taken
/// anywhere in the module can be called.
void KernelBuilder::reach_functions_in_tables() {
  const auto reach_named = [&](std::string_view name, const ptx::Unit* unit) {
    const Symbol* target = name.empty() ? nullptr : module_.find(name, unit);
    if (target && target->function && !target->function->is_kernel) reach(*target);
  };
  for (const Symbol& symbol : module_.symbols()) {
    if (symbol.variable) {
      for (const auto& element : symbol.variable->initializers) {
        reach_named(element.symbol, symbol.unit);
      }
      continue;
    }
    for (const ptx::Statement& statement : symbol.function->statements) {
      if (statement.opcode == "mov" && !statement.operands.empty()) {
        reach_named(statement.operands.back().name, symbol.unit);
      }
    }
  }
}

void KernelBuilder::lay_out_shared_memory() {
  u64 packed = 0;  // The size as a GPU has it.
  u64 gaps = kReservedSharedBytes;
  const u64 gap = kernel_->architecture >= 90 ? kSwizzleGap : kSharedGap;
  const auto place = [&](u64 alignment) {
    packed = round_up(packed, alignment);
    gaps = round_up(gaps + gap, alignment);
    return packed + gaps;
  };
  u64 dynamic_alignment = 16;
  for (const ptx::Variable* variable : shared_) {
    if (variable->bytes == 0) {
      kernel_->has_dynamic_shared = true;
      dynamic_alignment = std::max<u64>(dynamic_alignment, variable->alignment);
      continue;
    }
    const u64 offset = addresses_[variable] = place(variable->alignment);
    kernel_->shared_variables.push_back(
        {offset, variable->bytes, readable_name(variable->name), std::string(variable->name)});
    packed += variable->bytes;
  }
  kernel_->static_shared_bytes = static_cast<u32>(packed);
  kernel_->dynamic_shared_offset = static_cast<u32>(place(dynamic_alignment));
  if (packed > kMaxStaticSharedBytes || gaps > 16 * kMaxStaticSharedBytes) {
    unsupported("a kernel with ", packed, " bytes of static shared memory");
  }
  for (const ptx::Variable* variable : shared_) {
    if (variable->bytes == 0) addresses_[variable] = kernel_->dynamic_shared_offset;
  }
  kernel_->max_dynamic_shared_bytes =
      kDefaultSharedLimit - std::min(kDefaultSharedLimit, kernel_->static_shared_bytes);
}

void KernelBuilder::lay_out_parameters(const ptx::Function& function) {
  u64 end = 0;
  for (u32 index = 0; index < function.parameter_count; ++index) {
    const ptx::Variable& parameter = function.variables[function.result_count + index];
    const u64 offset = addresses_[&parameter] = round_up(end, parameter.alignment);
    end = offset + parameter.bytes;
    if (end > kMaxParameterBytes) unsupported("a kernel with ", end, " bytes of parameters");
    kernel_->parameters.push_back({static_cast<u32>(offset), static_cast<u32>(parameter.bytes)});
  }
  kernel_->parameter_bytes = static_cast<u32>(end);
}

Slot KernelBuilder::constant(u64 value) {
  const auto next = static_cast<Slot>(kernel_->constants.size()) | kConstantSlot;
  const auto [entry, added] = constant_slots_.try_emplace(value, next);
  if (added) kernel_->constants.emplace_back().fill(value);
  return entry->second;
}

u32 KernelBuilder::line_of(SiteId site) {
  const auto [entry, added] = lines_.try_emplace(site, static_cast<u32>(kernel_->lines.size()));
  if (added) kernel_->lines.push_back(&report().counters(kernel_->name, site));
  return entry->second;
}

u64 KernelBuilder::address_of(const ptx::Variable& variable) const {
  const auto found = addresses_.find(&variable);
  if (found == addresses_.end()) unsupported("this use of '", variable.name, "'");
  return found->second;
}

}  // namespace sim
