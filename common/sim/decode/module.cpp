#include "sim/decode/module.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/decode/kernel_builder.hpp"
#include "sim/decode/source_map.hpp"
#include "sim/program/analysis.hpp"

namespace sim {
namespace {

// Function pointers only need to differ from each other and from all data.
constexpr u64 kFirstFunctionAddress = u64{0x7f} << 56;
constexpr u64 kFunctionSpacing = 16;

}  // namespace

Module::Module(const std::vector<std::string_view>& texts, std::string_view cubin,
               GlobalMemory& memory, Report& report, InstructionSet instruction_set)
    : memory_(memory), report_(report), instruction_set_(instruction_set), cubin_(cubin) {
  for (const std::string_view text : texts) units_.push_back(parse_for_running(text));
  try {
    for (const ptx::Unit& unit : units_) {
      for (const ptx::Function& function : unit.functions) {
        const u64 address = kFirstFunctionAddress + symbols_.size() * kFunctionSpacing;
        define({&unit, &function, nullptr, address}, function.name, function.linkage);
      }
      for (const ptx::Variable& variable : unit.variables) {
        if (variable.space == Space::Shared) {
          const bool is_dynamic = variable.bytes == 0;
          if (variable.linkage == ptx::Linkage::External && !is_dynamic) continue;
          define({&unit, nullptr, &variable}, variable.name,
                 is_dynamic ? ptx::Linkage::Internal : variable.linkage);
        } else if (variable.linkage != ptx::Linkage::External) {
          define({&unit, nullptr, &variable, allocate(variable, unit)}, variable.name,
                 variable.linkage);
        }
      }
    }
    initialize_variables();
    linked_ = true;
  } catch (...) {
    release_variables();
    throw;
  }
}

Module::~Module() { release_variables(); }

void Module::release_variables() {
  for (const Symbol& symbol : allocated_) memory_.release(*memory_.find(symbol.address));
}

void Module::define(Symbol symbol, std::string_view name, ptx::Linkage linkage) {
  const Symbol* stored = &symbols_.emplace_back(symbol);
  if (linkage == ptx::Linkage::Internal) {
    internal_[symbol.unit][name] = stored;
  } else if (linkage == ptx::Linkage::Weak) {
    exported_.try_emplace(name, stored);
  } else {
    exported_[name] = stored;
  }
}

u64 Module::allocate(const ptx::Variable& variable, const ptx::Unit& unit) {
  auto kind = variable.space == Space::Constant ? Region::Kind::Constant : Region::Kind::Variable;
  if (variable.managed) kind = Region::Kind::Managed;
  Region* region = memory_.allocate(kind, std::max<u64>(variable.bytes, 1));
  if (!region) {
    unsupported("the variable '", readable_name(variable.name), "' of ", variable.bytes,
                " bytes: the simulated GPU has ", memory_.capacity >> 30, " GiB");
  }
  region->name = readable_name(variable.name);
  region->symbol = variable.name;
  allocated_.push_back({&unit, nullptr, &variable, region->base});
  if (linked_) initialize(allocated_.back());
  return region->base;
}

void Module::initialize_variables() {
  for (const Symbol& symbol : allocated_) initialize(symbol);
}

void Module::initialize(const Symbol& symbol) {
  const ptx::Variable& variable = *symbol.variable;
  Region& region = *memory_.find(symbol.address);
  if (linked_) std::memset(region.data, 0, region.size);
  region.set_defined(0, region.size, true);
  u8* next = region.data;
  for (const ptx::Initializer& element : variable.initializers) {
    u64 value = element.literal.as(variable.type);
    if (!element.symbol.empty()) {
      // A missing function, such as the one behind a pure virtual, matters only if it is called.
      const Symbol* target = find(element.symbol, symbol.unit);
      value += target ? target->address : kFirstFunctionAddress - kFunctionSpacing;
      if (element.mask != 0) value = (value & element.mask) >> std::countr_zero(element.mask);
    }
    std::memcpy(next, &value, std::min<std::size_t>(variable.type.bytes, sizeof value));
    next += variable.type.bytes;
  }
}

const Symbol* Module::find(std::string_view name, const ptx::Unit* from) const {
  const auto in = [&](const Names& names) {
    const auto found = names.find(name);
    return found == names.end() ? nullptr : found->second;
  };
  if (const auto own = internal_.find(from); own != internal_.end()) {
    if (const Symbol* symbol = in(own->second)) return symbol;
  }
  if (const Symbol* symbol = in(exported_); symbol || from) return symbol;
  for (const auto& [unit, names] : internal_) {
    if (const Symbol* symbol = in(names)) return symbol;
  }
  return nullptr;
}

const Symbol* Module::function_at(u64 address) const {
  const u64 index = (address - kFirstFunctionAddress) / kFunctionSpacing;
  return index < symbols_.size() && symbols_[index].address == address ? &symbols_[index] : nullptr;
}

Kernel& Module::kernel(const Symbol& entry) {
  std::unique_ptr<Kernel>& kernel = kernels_[&entry];
  if (!kernel) {
    kernel = KernelBuilder(*this, report_).build(entry);
    if (cubin_.empty()) return *kernel;
    kernel->resources = ptx::read_resources(cubin_, entry.function->name);
    for (Routine& routine : kernel->routines) {
      routine.stack_bytes = &routine == &kernel->routines.front()
                                ? kernel->resources.stack_bytes
                                : ptx::read_frame_bytes(cubin_, entry.function->name, routine.name);
      kernel->has_recursion |= routine.stack_bytes != 0 && calls_itself(routine);
    }
  }
  return *kernel;
}

}  // namespace sim
