#include "sim/observers/race_checker.hpp"

#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/worker.hpp"
#include "sim/observers/proxy_fences.hpp"
#include "sim/observers/races.hpp"
#include "sim/observers/transfer_races.hpp"

namespace sim {
namespace {

// A large problem is the first to take a block round its loop over tiles or rows, and any block
// shows a barrier that is missing there. The history of its global memory would be too large.
constexpr u64 kClustersOfLargeProblem = 4;

bool is_large_problem(const Device& device) { return device.ration && device.ration->samples; }

}  // namespace

void RaceChecker::join(Worker& worker) {
  worker.adopt(std::make_unique<RaceChecker>(worker.device));
}

void RaceChecker::accessed(const Request& request, const Effect& effect) {
  // A worker's claims vouch for the rest.
  if (device_.worker && request.space != Space::Shared) return;
  const bool is_large = is_large_problem(device_);
  if (is_large && request.warp.block.grid.finished_clusters() >= kClustersOfLargeProblem) return;
  // No kernel writes constant memory, but a copy in another stream may.
  if (request.space == Space::Constant && !is_large) return check_races(ordering_, request, effect);
  if (request.space != Space::Shared && request.space != Space::Global) return;
  const u16 flags = request.instruction.memory.flags;
  const bool strong = (flags & kStrong) != 0, writes = (flags & kWrites) != 0;
  const bool observes =
      strong && (!writes || (flags & kAtomicUpdate)) && !(flags & (kResultUnused | kDataRead));
  if (observes) ordering_.read_releases(request, effect.took_lock);
  if (!is_large || request.space == Space::Shared) check_races(ordering_, request, effect);
  if (strong && writes) ordering_.release(request);
  // The lanes of one atomic come one after another, so each may see what the others have released.
  if (observes && writes && !std::has_single_bit(request.lanes)) {
    ordering_.read_releases(request, effect.took_lock);
  }
  if (request.starter >= 0 && request.space == Space::Shared && !writes) {
    check_proxy_fence(ordering_, request);
  }
}

void RaceChecker::block_met(Block& block) {
  settle_unrecorded_reads(ordering_, block);
  ordering_.meet(block);
}

void RaceChecker::transferring(const Transfer& transfer) {
  if (!is_large_problem(device_)) check_transfer(device_, transfer);
}

void RaceChecker::fenced(Warp& warp, LaneMask lanes, Fence fence) {
  ordering_.fence(warp, lanes, fence);
}

void RaceChecker::fenced_for_copies(Warp& warp, LaneMask lanes) {
  ordering_.of(warp.block).fenced_for_copies.join(ordering_.known_to(warp, lanes));
}

void RaceChecker::signalled(Warp& warp, LaneMask lanes, Clock& mailbox, bool release) {
  mailbox.join(release ? ordering_.known_to(warp, lanes)
                       : ordering_.fenced_by(warp, lanes, Scope::Cluster));
}

void RaceChecker::awaited(Warp& warp, LaneMask lanes, const Clock& mailbox) {
  ordering_.acquire(warp, lanes, mailbox);
}

void RaceChecker::shared_memory_opened(Block& block) {
  BlockOrder& order = ordering_.of(block);
  order.opened = order.shared_floor();
}

}  // namespace sim
