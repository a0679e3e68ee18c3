// The instruction loop, and the choice among a warp's diverged lanes.
#include "sim/machine/warp.hpp"

#include <algorithm>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/collective.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

// A loop that polls but does not plainly repeat itself still yields after this many rounds.
constexpr u32 kQuietRounds = 256;
constexpr u32 kLoopsOfTurn = 32;
constexpr u32 kBusyRounds = 4096;
constexpr u32 kQuietWeight = 8;

bool runs_before(const Path& one, const Path& other) {
  if (one.yielded != other.yielded) return other.yielded;
  if (one.frame->depth != other.frame->depth) return one.frame->depth > other.frame->depth;
  if (one.at->rank != other.at->rank) return one.at->rank < other.at->rank;
  return one.frame == other.frame && one.at < other.at;
}

}  // namespace

Warp::Warp(Block& block, u32 index)
    : block(block),
      device(block.grid.device),
      index(index),
      constants_(block.grid.launch.kernel->constants.data()),
      lines_(block.grid.lines.data()) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const Dim3 at = block.grid.launch.block.position_of(index * kWarpSize + lane);
    thread_indices[0][lane] = at.x;
    thread_indices[1][lane] = at.y;
    thread_indices[2][lane] = at.z;
  }
}

void Warp::start() {
  first_thread = block.serial * kMaxBlockThreads + index * kWarpSize;
  present = live = static_cast<LaneMask>(low_bits(block.thread_count - index * kWarpSize));
  polling_ = {};
  async_copies.in_flight.clear();
  async_copies.agent = kNoAgent;
  if (bulk_stores.reader != kNoAgent || !bulk_stores.commits.empty()) bulk_stores = {};
  if (wgmma.fences != 0 || wgmma.issued != 0 || !wgmma.groups.empty()) wgmma = {};
  arrived_in_cluster = owes_cluster_wait = 0;
  has_begun_ = false;
  skip.barrier = nullptr;
  last_stores.fill(nullptr);
  if (std::exchange(has_runtime_errors, false)) runtime_errors = {};
  if (std::exchange(holds_undefined, false)) {
    for (const auto& old : frames_) std::ranges::fill(old->undefined, 0);
    if (stacks.data) stacks.set_defined(0, stacks.size, true);
  }
  spare_frames_.clear();
  for (auto old = frames_.rbegin(); old != frames_.rend(); ++old)
    spare_frames_.push_back(old->get());

  frame = &enter(block.grid.launch.kernel->routines.front(), nullptr, live);
  current = frame->routine->code.data();
  ready_.clear();
  ready_.emplace_back(current, frame, live);
}

void Warp::begin(Warp* finished) {
  has_begun_ = true;
  if (finished) {
    Frame& left = *finished->frames_.front();
    frame->registers.swap(left.registers);
    std::swap(frame->uniforms_of, left.uniforms_of);
    for (const Instruction& origin : frame->routine->unset_registers)
      frame->registers[origin.out[0]].fill(kStaleWord);
  }
  if (std::exchange(frame->uniforms_of, block.serial) == block.serial) return;
  for (const Instruction* uniform : frame->routine->uniform_code)
    uniform->run(*this, *uniform, kAllLanes);
}

// Paths are taken apart here and in run(): a processor stalls when it copies a struct whole just
// after its members were stored one by one.
void Warp::resume(const Instruction* at, Frame* in, LaneMask lanes, bool yielded) {
  for (Path& other : ready_) {
    if (other.at == at && other.frame == in) {
      other.lanes |= lanes;
      other.yielded &= yielded;
      return;
    }
  }
  ready_.emplace_back(at, in, lanes, yielded);
}

void Warp::run() {
  for (Path& path : ready_) path.yielded = false;
  takes_turns_ =
      block.grid.admission().runs_clusters_singly() || (device.ration && device.ration->guesses);
  for (interrupted_ = false; !ready_.empty() && !interrupted_;) {
    const auto next = std::ranges::min_element(ready_, runs_before);
    if (next->yielded) return;
    const Instruction* const at = next->at;
    const LaneMask lanes = next->lanes;
    frame = next->frame;
    for (auto later = next + 1; later != ready_.end(); ++later)
      later[-1] = {later->at, later->frame, later->lanes, later->yielded};
    ready_.pop_back();
    follow(at, lanes);
  }
}

/// Executes one path until it splits, stops, or may have caught up with another.
void Warp::follow(const Instruction* at, LaneMask path) {
  const bool is_followed = device.observers.follow_instructions();
  const auto is_watched = [&] { return is_followed || holds_undefined || wgmma.fences != 0; };
  while (true) {
    const Instruction* const first = at;
    for (; at->is_straight && !is_watched(); ++at) {
      if (at->is_uniform) continue;
      current = at;
      at->run(*this, *at, path);
    }
    current = at;
    LaneMask lanes = path;
    if (at->guard != kNoSlot) {
      lanes &= at->guard_negated ? ~predicate(at->guard) : predicate(at->guard);
    }
    const std::span stretch(first, at + 1);
    block.watchdog.steps += stretch.size();
    device.steps += stretch.size();
    device.observers.issued(*this, stretch, path, lanes);
    if (is_watched()) device.observers.executing(*this, *at, path, lanes);

    if (lanes == 0) {
      ++at;
    } else if (at->flow == Flow::Next) {
      at->run(*this, *at, lanes);
      if (at->lets_others_run && block.grid.turns.interrupts(block.cluster.turn, *at)) {
        block.interrupted = interrupted_ = true;
        return resume({at + 1, frame, path});
      }
      ++at;
    } else {
      if (lanes != path) resume({at + 1, frame, path & ~lanes});
      if (at->flow != Flow::Branch) return at->run(*this, *at, lanes);

      if (at->skipped_barrier) skip = {at->skipped_barrier, lanes, block.barriers_passed};
      const Instruction* target = &frame->routine->code[at->targets[0]];
      // However a loop is laid out, one of its branches leads backwards.
      const bool yields = target <= at && should_yield(first_lane(lanes));
      if (target <= at && takes_turns_ && ++loops_ % kLoopsOfTurn == 0) interrupted_ = true;
      if (yields || interrupted_ || lanes != path) return resume({target, frame, lanes, yields});
      at = target;
    }
    if (at->starts_block && !runs_before_others({at, frame, path}))
      return resume({at, frame, path});
  }
}

bool Warp::runs_before_others(const Path& path) const {
  return std::ranges::all_of(
      ready_, [&](const Path& other) { return runs_before(path, other) && other.at != path.at; });
}

void Warp::note_poll(u64 what, bool host_visible) {
  polling_.addresses = mix(polling_.addresses, what) | 1;
  block.watchdog.note_poll();
  device.idle.polls_host |= host_visible;
}

void Warp::await_agent(LaneMask lanes, ThreadId agent, Time time) {
  Clock done;
  done.raise(Clock::Level::Warp, warp_of(agent), time);
  device.observers.tell(&Observer::awaited, *this, lanes, done);
}

/// Called at backward branches. A loop that reads the same unchanged words again is waiting for
/// another thread, which must get its turn.
bool Warp::should_yield(int lane) {
  block.watchdog.note_loop(*this, lane);
  if (polling_.addresses == 0) return false;
  const u64 addresses = std::exchange(polling_.addresses, 0);
  const bool same = std::exchange(polling_.previous_addresses, addresses) == addresses;
  const bool quiet = std::exchange(polling_.previous_changes, device.changes) == device.changes;
  if (!(same && quiet) && ++polling_.rounds < (quiet ? kQuietRounds : kBusyRounds)) return false;

  polling_.rounds = 0;
  block.yielded = true;
  device.idle.note(device.changes, same ? 1 : kQuietWeight, first_thread + lane, site());
  return true;
}

void Warp::exit(LaneMask lanes) {
  if (has_runtime_errors) report_ignored_errors(lanes);
  live &= ~lanes;
  ++device.changes;
  if (!at_collective.empty()) complete_collectives(*this);
  warpgroup_of(*this).note_exit();
  block.note_exit(*this, lanes);
}

void Warp::report_ignored_errors(LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const RuntimeError& error = runtime_errors[lane];
    if (!error.is_unread_launch) continue;
    device.report.add({FindingKind::FailedDeviceLaunch,
                       text("This launch failed with ", error_name(error.code),
                            ", and the thread never asked for the error. The child did not run.",
                            error.reason.empty() ? "" : " " + error.reason),
                       device.timeline.witness(first_thread + lane, error.site)});
  }
}

SiteId Warp::site_of_caller() const {
  for (const Frame* outer = frame; outer->caller; outer = outer->caller) {
    if (!outer->call->in_toolkit) return outer->call->site;
  }
  return current->site;
}

Witness Warp::witness(int lane) const {
  return device.timeline.witness(first_thread + lane, site());
}

void Warp::fail(FindingKind kind, int lane, std::string message, std::string cure) const {
  device.report.add({kind, std::move(message), witness(lane), {}, std::move(cure)});
  throw KernelAborted{kind};
}

u64 Warp::fingerprint() const {
  u64 hash = mix(live, reinterpret_cast<u64>(current));
  for (const auto& each : frames_) {
    for (const Row& values : each->registers) {
      for (const u64 value : values) hash = mix(hash, value);
    }
  }
  for (u64 at = 0; at < stacks.size; at += sizeof(u64))
    hash = mix(hash, read_as<u64>(stacks.data + at));
  return hash;
}

}  // namespace sim
