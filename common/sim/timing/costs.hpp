// What each PTX instruction is likely to cost once ptxas has made machine code of it.
#pragma once

#include <vector>

#include "sim/program/kernel.hpp"
#include "sim/timing/demand.hpp"

namespace sim {

/// How an instruction moves its warp's clock, beyond waiting for its inputs.
enum class Role : u8 {
  Plain,
  Branch,  ///< Nothing is moved across it. Short ones that become predicates are plain.
  Fence,
  Sleep,
  CommitCopies,
  AwaitCopies,
  StartProduct,  ///< A wgmma.
  CommitProducts,
  AwaitProducts,
};

struct Cost {
  float slots = 1;  ///< Machine instructions.
  Unit unit = Unit::Issue;
  float unit_cycles = 0;
  float shared_cycles = 0;  ///< For the tiles of a wgmma, which make no requests.
  float latency = 0;        ///< Without that of memory.
  Role role = Role::Plain;
};

constexpr double kIssuedPerCycle = 4;  // An SM has four schedulers.

/// One for each instruction.
std::vector<Cost> costs_of(const Routine& routine, const Kernel& kernel, const GpuRates& gpu);

bool has_modifier(const Instruction& instruction, std::string_view modifier);

}  // namespace sim
