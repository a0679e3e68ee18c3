#include "sim/observers/idle_pass.hpp"

#include <algorithm>
#include <iterator>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/scheduler.hpp"

namespace sim {
namespace {

bool has_global_loads(const Kernel& kernel) {
  return std::ranges::any_of(kernel.routines.front().code, [](const Instruction& instruction) {
    return instruction.opcode == "ld" && instruction.memory.space == Space::Global;
  });
}

}  // namespace

void IdlePass::block_started(Block& block) {
  const Launch& launch = block.grid.launch;
  const u64 task = block.grid.task.serial;
  if (!device_.ration->follows_sample(task) || passes_.contains(task)) return;
  passes_[task] = {.should_read = has_global_loads(*launch.kernel),
                   .has_a_purpose = launch.grid.volume() > 1};
}

void IdlePass::accessed(const Request& request, const Effect&) {
  const auto found = passes_.find(request.warp.block.grid.task.serial);
  if (request.space != Space::Global || found == passes_.end()) return;
  found->second.has_a_purpose = true;
  found->second.has_read |= !request.instruction.memory.only_writes();
}

bool IdlePass::was_seen() const {
  if (passes_.empty()) return false;
  return std::any_of(passes_.begin(), std::prev(passes_.end()), [](const auto& each) {
    const Pass& pass = each.second;
    return pass.should_read && pass.has_a_purpose && !pass.has_read;
  });
}

}  // namespace sim
