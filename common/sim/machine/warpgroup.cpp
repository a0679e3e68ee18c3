#include "sim/machine/warpgroup.hpp"

#include <algorithm>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr const char* kWholeGroupCure =
    "A warpgroup is four warps in a row, from a thread whose number is a multiple of 128. Give "
    "blocks a multiple of 128 threads, and let only whole warpgroups return or branch before it.";
constexpr const char* kPoolCure =
    "A block keeps the registers that it started with. The warpgroups that execute setmaxnreg.dec "
    "must give up at least as many as the others ask for with setmaxnreg.inc.";

bool sets_registers(const Instruction& instruction) { return instruction.opcode == "setmaxnreg"; }

/// Warps with different jobs may each have their own copy of a setmaxnreg.
bool same_warpgroup_operation(const Instruction& one, const Instruction& other) {
  return &one == &other || (sets_registers(one) && sets_registers(other) &&
                            one.variant == other.variant && one.in == other.in);
}

/// Null if no thread of the warpgroup waits for the others.
const Warp* first_waiting(const Warpgroup& group) {
  for (const Warp* warp : group.warps) {
    if (warp && !warp->at_warpgroup.empty()) return warp;
  }
  return nullptr;
}

Witness witness_of(const Warp& warp, const Path& path) {
  return warp.device.timeline.witness(warp.first_thread + first_lane(path.lanes), path.at->site);
}

[[noreturn]] void fail_incomplete(const Warp& waiting, const std::string& why,
                                  std::optional<Witness> other = {}) {
  const Path& path = waiting.at_warpgroup.front();
  waiting.device.report.add(
      {FindingKind::BadWarpMask,
       text("This ", path.at->opcode, " needs all 128 threads of the warpgroup, but ", why, "."),
       witness_of(waiting, path), std::move(other), kWholeGroupCure});
  throw KernelAborted{FindingKind::BadWarpMask};
}

[[noreturn]] void fail_elsewhere(const Warp& waiting, const Warp& absent, const Path& path) {
  const Witness other = witness_of(absent, path);
  fail_incomplete(
      waiting,
      text("thread ", other.thread, " waits at ", waiting.device.report.describe(other.site)),
      other);
}

u32 wanted_registers(const Warpgroup& group, const Instruction& instruction) {
  return static_cast<u32>(group.warps[0]->row(instruction.in[0])[0]);
}

/// Counted for one thread of each warpgroup.
u32 spare_registers(const Block& block) {
  u32 spare = 0;
  for (const Warpgroup& group : block.warpgroups)
    spare += block.grid.launch.kernel->resources.registers_at_start - group.registers;
  return spare;
}

}  // namespace

const Instruction* Warpgroup::gathered() const {
  const Warp* waiting = first_waiting(*this);
  if (!waiting) return nullptr;
  const Instruction& instruction = *waiting->at_warpgroup.front().at;
  u32 present = 0, live = 0, arrived = 0;
  for (const Warp* warp : warps) {
    if (!warp) break;
    present += std::popcount(warp->present);
    live += std::popcount(warp->live);
    for (const Path& path : warp->at_warpgroup) {
      if (!same_warpgroup_operation(*path.at, instruction)) fail_elsewhere(*waiting, *warp, path);
      if (path.frame != warp->at_warpgroup.front().frame)
        unsupported("a warpgroup's instruction in a function that a warp's lanes call apart");
      arrived += std::popcount(path.lanes);
    }
  }
  if (present < kWarpgroupThreads) fail_incomplete(*waiting, text("it has only ", present));
  if (live < kWarpgroupThreads) fail_incomplete(*waiting, "some have exited without executing it");
  return arrived == kWarpgroupThreads ? &instruction : nullptr;
}

void Warpgroup::release() const {
  for (Warp* warp : warps) {
    for (const Path& path : std::exchange(warp->at_warpgroup, {}))
      warp->resume({path.at + 1, path.frame, path.lanes});
  }
}

void Warpgroup::fail_if_stuck() const {
  const Warp* waiting = first_waiting(*this);
  if (!waiting) return;
  if (const Instruction* instruction = gathered()) {
    waiting->fail(FindingKind::Deadlock, 0,
                  text("This setmaxnreg waits for ", wanted_registers(*this, *instruction),
                       " registers for each thread. They have ", registers, ", and only ",
                       spare_registers(waiting->block), " more have been given up."),
                  kPoolCure);
  }
  for (const Warp* warp : warps) {
    for (const auto* paths : {&warp->at_barrier, &warp->at_collective, &warp->at_cluster_barrier}) {
      if (!paths->empty()) fail_elsewhere(*waiting, *warp, paths->front());
    }
  }
  const auto polling = std::ranges::find_if(warps, &Warp::can_run);
  if (polling == warps.end()) return;
  const Witness other = (*polling)->witness(0);
  fail_incomplete(*waiting,
                  text("warp ", (*polling)->index, " never leaves the loop at ",
                       waiting->device.report.describe(other.site)),
                  other);
}

Warpgroup& warpgroup_of(const Warp& warp) {
  return warp.block.warpgroups[warp.index / kWarpgroupWarps];
}

bool arrive_in_warpgroup(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.at_warpgroup.push_back({&instruction, warp.frame, lanes});
  if (!warpgroup_of(warp).gathered()) return false;
  ++warp.device.changes;  // Tells threads that poll meanwhile that this is no deadlock.
  return true;
}

void change_register_count(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (!arrive_in_warpgroup(warp, instruction, lanes)) return;
  Warpgroup& own = warpgroup_of(warp);
  if (own.registers == 0) return own.release();  // ptxas has left the instruction out.
  const u32 wanted = wanted_registers(own, instruction);
  const bool raises = instruction.variant != 0;
  if (raises ? wanted < own.registers : wanted > own.registers) {
    warp.fail(FindingKind::BadRegisterCount, first_lane(lanes),
              text("This setmaxnreg.", raises ? "inc" : "dec", " asks for ", wanted,
                   " registers, but each thread has ", own.registers, "."));
  }
  // What this warpgroup gives up may be what others wait for.
  const auto serve = [&](Warpgroup& group) {
    const Instruction* request = group.gathered();
    if (!request) return;
    const u32 count = wanted_registers(group, *request);
    if (count > group.registers + spare_registers(warp.block)) return;
    group.registers = count;
    group.release();
  };
  serve(own);
  std::ranges::for_each(warp.block.warpgroups, serve);
}

}  // namespace sim
