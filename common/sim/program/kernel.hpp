// A kernel decoded for execution: names are resolved, and each instruction has its handler.
#pragma once

#include <any>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/fatbin.hpp"
#include "ptx/types.hpp"
#include "sim/memory/region.hpp"
#include "sim/report/report.hpp"

namespace sim {

namespace ptx {
struct Statement;
}

class Module;
class Warp;
struct Collective;
struct Instruction;
struct Origin;
struct Routine;

/// A register of the current frame or, with kConstantSlot set, an entry of Kernel::constants.
using Slot = u32;
constexpr Slot kConstantSlot = 1U << 31;
constexpr Slot kFrameBaseSlot = 0;  ///< Holds the local address of the frame's variables.
constexpr Slot kDiscardSlot = 1;    ///< Takes results that nobody wants.
constexpr Slot kCarrySlot = 2;
constexpr Slot kFirstFreeSlot = 3;
constexpr Slot kNoSlot = ~Slot{0};

constexpr bool is_constant(Slot slot) { return (slot & kConstantSlot) != 0; }

/// Executes one instruction for some lanes of a warp.
using Handler = void (*)(Warp&, const Instruction&, LaneMask);

enum class Flow : u8 {
  Next,    ///< Execution goes on with the following instruction.
  Branch,  ///< To Instruction::targets[0].
  Waits,   ///< The handler takes the lanes, and they come back to the following instruction.
  Leaves,  ///< The handler takes the lanes, to one of the targets or out of the routine.
};

/// When a result counts as undefined.
enum class Taint : u8 {
  AnyInput,
  AllInputs,    ///< Packs values together, of which some may be padding.
  ZeroAbsorbs,  ///< A defined zero decides the result alone.
  TrueAbsorbs,
  FalseAbsorbs,
  Selected,  ///< As the input that the predicate chooses.
  ByHandler,
};

enum class Rounding : u8 { Nearest, Zero, Down, Up, NearestAway };

/// The threads for which a strong access is atomic, or for which a fence orders.
enum class Scope : u8 { Block, Cluster, Device, System };

struct MemoryAccess {
  /// Unlike an atomic update, it reads nothing.
  bool only_writes() const { return (flags & (kWrites | kAtomicUpdate)) == kWrites; }

  Space space = Space::Generic;
  u8 bytes = 0;   ///< For one lane. Zero if the instruction does not access memory.
  u16 flags = 0;  ///< AccessFlag bits.
  Scope scope = Scope::Device;
  bool acquires = false, releases = false;
  bool bypasses_l1 = false;
  bool prepares_atomic = false;  ///< A load whose value may be stale, since an atomic follows.
  bool may_copy_padding = false;
  bool is_in_frame = false;     ///< With -G, a local variable is reached by a generic address.
  bool is_read_only = false;    ///< A load of memory that the kernel promises not to change.
  bool is_only_tested = false;  ///< A load whose Instruction::detail is a TestedLoad.
  bool is_argument = false;  ///< Passes a value to or from a call, which a GPU does in registers.
  /// What the access counts as once ptxas has merged it with its neighbours. Zero if another
  /// instruction is counted in its place.
  u8 counted_bytes = 0;
  Slot base = kNoSlot;
  u64 offset = 0;
};

/// A variable in a routine's frame, or a parameter of a kernel.
struct Extent {
  u32 offset = 0;
  u32 bytes = 0;
};

struct Instruction {
  Handler run = nullptr;
  u32 line = 0;  ///< Its entry of Kernel::lines.
  /// Has no guard, and the same lanes go straight on to the next instruction.
  bool is_straight = false;
  /// Its result is the same for the whole block, and is there before a warp begins.
  bool is_uniform = false;
  bool reads_uniform = false;  ///< An argument of the kernel, or a fact about the block.
  u8 float_operations = 0;     ///< For one lane.
  std::vector<Slot> out, in;
  Slot guard = kNoSlot;
  bool guard_negated = false;
  bool starts_block = false;
  bool lets_others_run = false;  ///< A strong access after which a schedule may change turns.
  bool is_memory_fence = false;
  Flow flow = Flow::Next;
  Taint taint = Taint::AnyInput;

  Type type, source_type;
  Rounding rounding = Rounding::Nearest;
  bool flush_subnormals = false;
  bool saturate = false;
  u32 variant = 0;  ///< Its meaning is up to the handler.
  MemoryAccess memory;
  std::vector<Instruction> parts;  ///< Further accesses, for instructions that make several.
  std::vector<u32> targets;
  const Instruction* skipped_barrier = nullptr;  ///< By this branch, within one round of a loop.
  const Collective* collective = nullptr;
  const Routine* callee = nullptr;
  Handler wrapped =
      nullptr;  ///< The real handler, where `run` only counts or checks, and passes on.
  std::vector<Extent> results, arguments;

  u32 rank = 0;  ///< Among diverged lanes, those at the lowest rank run first.
  SiteId site = 0;
  bool in_toolkit = false;  ///< No line of the user's is known; `site` is the toolkit's, if any.
  bool in_library = false;  ///< Inlined from or into CUB, Thrust or cooperative groups.
  std::string_view opcode;
  const ptx::Statement* statement = nullptr;  ///< Null if the PTX does not have it.
  std::any detail;                            ///< What a handler needs beyond these fields.
  std::string excuse;  ///< Why the instruction cannot be executed, if it cannot.
};

/// The code of a kernel or a device function.
struct Routine {
  std::string_view name;  ///< As the PTX spells it.
  std::vector<Instruction> code;
  std::vector<Extent> results, parameters;
  u32 slot_count = kFirstFreeSlot;
  u32 frame_bytes = 0;
  u32 arrays_start = 0;  ///< Within the frame. Before it are the arguments and results of calls.
  u32 stack_bytes = 0;   ///< The frame that ptxas made. Zero if it made none, or there is no cubin.
  /// Not executed: each stands for the origin of what its output holds when the routine is entered.
  std::vector<Instruction> unset_registers;
  std::vector<const Instruction*> uniform_code;  ///< Those of `code` that are `is_uniform`.
  bool has_tested_loads = false;
  std::shared_ptr<const Origin> origin;  ///< Null unless it was compiled with -G.
};

/// Shared addresses below this are kept for the system, as on recent GPUs.
constexpr u32 kReservedSharedBytes = 1024;

struct Kernel {
  std::string name;
  Module* module = nullptr;
  std::deque<Routine> routines;  ///< The kernel's own comes first.
  std::unordered_map<u64, const Routine*> routine_at;
  std::vector<Row> constants;
  std::vector<Counters*> lines;  ///< In the report, for each source line.

  std::vector<Extent> parameters;
  u32 parameter_bytes = 0;

  /// Shared variables lie further apart than on a GPU, to expose overruns, but in the same banks.
  std::vector<Region::Part> shared_variables;
  u32 static_shared_bytes = 0;
  u32 dynamic_shared_offset = 0;
  u32 max_dynamic_shared_bytes = 0;
  bool has_dynamic_shared = false;
  bool has_recursion = false;  ///< Among the calls that name their callee, and that ptxas has kept.

  u64 max_threads = 0;
  u64 required_threads = 0;
  std::optional<Dim3> required_cluster;
  bool needs_cluster = false;
  u64 max_cluster_blocks = 0;
  bool allows_large_clusters = false;
  Communication communication = Communication::None;
  bool waits_in_library = false;
  bool communicates_itself = false;  ///< And not only through CUB, Thrust or cooperative groups.
  bool calls_runtime = false;        ///< Such as printf, or a launch.
  int architecture = 0;
  ptx::KernelResources resources;
};

}  // namespace sim
