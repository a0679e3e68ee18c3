#include "sim/machine/worker.hpp"

#include <algorithm>

#include "sim/machine/request.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

constexpr u64 kStepsBeforeHelp = 20'000;  // Several times the cost of starting a thread.
constexpr u64 kStepsOfChunk = 400'000;    // So that workers seldom share a page.
constexpr std::size_t kMostDeferred = 2048;
constexpr u64 kShuffledClusters = 64;

/// Whether an atomic can be applied later, since its thread neither looks nor orders anything.
bool can_wait(const Instruction& atomic) {
  const MemoryAccess& access = atomic.memory;
  return (access.flags & kResultUnused) && atomic.in.size() == 1 && access.bytes <= sizeof(u64);
}

template <class T>
void update_lanes(const Instruction& atomic, u8* data, const Row& offsets, const Row& operands,
                  LaneMask lanes) {
  const auto update = static_cast<Update>(atomic.variant);
  const Type type = atomic.type;
  for (const int lane : Lanes{lanes}) {
    u8* const word = data + offsets[lane];
    write_as(word, static_cast<T>(apply_update(update, type, Space::Global, read_as<T>(word),
                                               static_cast<T>(operands[lane]))));
  }
}

}  // namespace

Worker::Worker(Speculation& speculation)
    : device(speculation.device, *this),
      speculation_(speculation),
      counters_(speculation.task.launch.kernel->lines.size()),
      grid_(device, speculation.task, Schedule::Seeded) {
  for (std::size_t line = 0; line < counters_.size(); ++line) grid_.lines[line] = &counters_[line];
  speculation.device.observers.tell(&Observer::join, *this);
}

Worker::~Worker() = default;

void Worker::adopt(std::unique_ptr<Observer> observer) {
  device.observers.attach(*observers_.emplace_back(std::move(observer)));
}

void Worker::run() {
  cluster_.emplace(grid_);
  for (u64 wanted = 1; const std::optional<Chunk> chunk = speculation_.take_chunk(wanted);) {
    chunk_ = *chunk;
    const u64 steps_before = device.steps;
    updates_of_chunk_ = 0;
    for (u64 number = chunk_.first; number < chunk_.end; ++number) run_cluster(number);
    apply_deferred();
    speculation_.spend(device.steps - steps_before);
    for (Counters& line : counters_) {
      for (Sample& sample : line.costliest) sample.chunk = std::min(sample.chunk, chunk_.first);
    }
    device.observers.tell(&Observer::advanced, grid_, speculation_.finish(chunk_));
    if (device.steps > kStepsBeforeHelp) speculation_.start_helpers();
    const u64 size = chunk_.end - chunk_.first;
    wanted = std::min(4 * size, kStepsOfChunk * size / (device.steps - steps_before) + 1);
    if (updates_of_chunk_ != 0)
      wanted = std::min(wanted, kMostDeferred / 2 * size / updates_of_chunk_ + 1);
  }
}

void Worker::run_cluster(u64 number) {
  speculation_.check_not_called_off();
  device.random = Random(mix(speculation_.seed, number));
  // Blocks that draw tickets can tell their order, so the seed decides it.
  const u64 group = std::bit_floor(std::min(kShuffledClusters, speculation_.clusters));
  const bool is_shuffled = grid_.launch.kernel->communication != Communication::None &&
                           (number | (group - 1)) < speculation_.clusters;
  cluster_->start(is_shuffled ? number ^ speculation_.seed % group : number, {});
  if (cluster_->run() != Cluster::Pause::Finished) throw Misspeculation{};
}

void Worker::note_long_block() {
  speculation_.check_not_called_off();
  speculation_.start_helpers();
}

RegionPlan& Worker::plan_for(const Request& request, RegionPlan::Kind kind) {
  auto& [region, plan] = recent_plans_[mix(0, request.region->base) >> 60];
  if (region != request.region) {
    RegionPlan*& known = plans_[request.region];
    if (!known)
      known = &speculation_.plan_for(*request.region, kind, request.instruction.memory.bytes);
    region = request.region;
    plan = known;
  }
  return *(last_plan_ = plan);
}

LaneMask Worker::claim(const Request& request) {
  using Kind = RegionPlan::Kind;
  const MemoryAccess& access = request.instruction.memory;
  const Use use = access.flags & kAtomicUpdate ? Use::Update
                  : access.flags & kWrites     ? Use::Write
                                               : Use::Read;
  if (access.flags & (kStrong | kAsync)) {
    const bool may_reach_host =
        request.region->host_can_access() && (access.scope == Scope::System || use != Use::Update);
    if (may_reach_host || (access.flags & (kAsync | kBlockScope | kClusterScope)) ||
        (use == Use::Update && request.not_fully_defined != 0)) {
      throw Misspeculation{};
    }
  }
  const bool is_sum = use == Use::Update && !speculation_.is_on_one_core;
  if (is_sum && !can_wait(request.instruction)) speculation_.restart_on_one_core();
  const RegionPlan& plan =
      plan_for(request, is_sum ? Kind::Sums : (use == Use::Read ? Kind::Input : Kind::Claimed));
  if (plan.kind == Kind::Input && use == Use::Read) return 0;
  if (is_sum != (plan.kind == Kind::Sums) || (is_sum && access.bytes != plan.cell_bytes))
    speculation_.restart_on_one_core();
  if (is_sum) return 0;
  if (plan.kind == Kind::Input || access.bytes < plan.cell_bytes)
    speculation_.restart_with_cells(*request.region, std::min<u32>(access.bytes, plan.cell_bytes));

  const Block& block = request.warp.block;
  const Claimant who{block.index, block.barriers_passed, request.warp.index * kWarpSize};
  const Clashes clashes =
      plan.claims->claim(who, use, request.offsets, request.lanes, access.bytes, request.pattern);
  const LaneMask in_block = device.checks_only_bounds ? 0 : clashes.in_block;
  if (clashes.between_blocks != 0 || (in_block != 0 && use != Use::Write)) throw Misspeculation{};
  return in_block;
}

bool Worker::defer(const Request& request) {
  if (request.space != Space::Global || last_plan_->kind != RegionPlan::Kind::Sums) return false;
  deferred_.push_back({request.offsets, request.warp.row(request.instruction.in[0]),
                       &request.instruction, request.region, last_plan_->claims.get(),
                       request.lanes});
  ++device.changes;
  ++updates_of_chunk_;
  if (deferred_.size() == kMostDeferred || speculation_.is_first(chunk_)) apply_deferred();
  return true;
}

void Worker::apply_deferred() {
  if (deferred_.empty()) return;
  speculation_.wait_until_first(chunk_);
  for (const auto& [offsets, operands, atomic, region, claims, lanes] : deferred_) {
    claims->keep_old_values(offsets, lanes);
    const u32 bytes = atomic->memory.bytes;
    const auto update = bytes == sizeof(u64)   ? update_lanes<u64>
                        : bytes == sizeof(u32) ? update_lanes<u32>
                                               : update_lanes<u16>;
    update(*atomic, region->data, offsets, operands, lanes);
  }
  deferred_.clear();
}

}  // namespace sim
