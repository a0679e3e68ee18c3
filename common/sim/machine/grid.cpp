#include "sim/machine/grid.hpp"

#include <algorithm>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

// The simulated GPU is far smaller than real ones. Programs that count on a few dozen blocks being
// resident work on all of those, and should work here.
constexpr u64 kMinResidentBlocks = 64;
constexpr u64 kWorkspaceBytes = 64;
constexpr u64 kPatienceOfSample = 2000;  // Yields with no change to memory.

}  // namespace

Grid::Grid(Device& device, Task& task, Schedule schedule)
    : device(device),
      task(task),
      launch(task.launch),
      id(device.timeline.add_grid(launch.kernel->name, launch.grid, launch.block)),
      clusters{launch.grid.x / launch.cluster().x, launch.grid.y / launch.cluster().y,
               launch.grid.z / launch.cluster().z},
      turns(schedule, *launch.kernel, device.random),
      delayed_writes(device, turns.schedule() == Schedule::Interleaved),
      parameters(Region::Kind::Private, launch.parameters.size(), task.launch.parameters.data()),
      lines(launch.kernel->lines),
      admission_(*this, clusters.volume()) {
  parameters.set_defined(0, parameters.size, true);
  prepare_shared_state();
  const u64 capacity = static_cast<u64>(device.model.multiprocessors) *
                       device.model.blocks_per_multiprocessor(*launch.kernel, launch.block.volume(),
                                                              launch.dynamic_shared_bytes);
  capacity_ = std::max(capacity, kMinResidentBlocks) / launch.cluster().volume();
  if (admission_.runs_clusters_singly()) capacity_ = 1;
  admit_clusters();
  if (launch.cooperative) {
    workspace = device.memory.allocate(Region::Kind::Variable, kWorkspaceBytes);
    if (!workspace) unsupported("a cooperative launch when device memory is full");
    workspace->set_defined(0, kWorkspaceBytes, true);
  }
}

Grid::~Grid() {
  if (workspace) device.memory.release(*workspace);
}

void Grid::prepare_shared_state() {
  const Kernel& kernel = *launch.kernel;
  initial_shared_state_.assign(kernel.dynamic_shared_offset + launch.dynamic_shared_bytes,
                               kGuarded);
  const auto open = [&](u64 offset, u64 bytes) {
    std::memset(initial_shared_state_.data() + offset, device.checks_only_bounds ? kDefined : 0,
                bytes);
  };
  constexpr u32 kNullZone = 16;
  if (kernel.architecture >= 80) open(kNullZone, kReservedSharedBytes - kNullZone);
  for (const Region::Part& variable : kernel.shared_variables) open(variable.offset, variable.size);
  open(kernel.dynamic_shared_offset, launch.dynamic_shared_bytes);
}

std::vector<const Block*> Grid::running_blocks() const {
  std::vector<const Block*> blocks;
  for (const Resident& resident : residents_) {
    if (!resident.cluster) continue;
    for (const Block& block : resident.cluster->blocks) blocks.push_back(&block);
  }
  return blocks;
}

void Grid::fail_if_warpgroup_is_stuck() const {
  for (const Block* block : running_blocks()) {
    for (const Warpgroup& group : block->warpgroups) group.fail_if_stuck();
  }
}

Region* Grid::region_at(u64 address) {
  if (std::exchange(releases_seen_, device.memory.releases()) != device.memory.releases())
    known_regions_.fill({});
  for (const KnownRegion& known : known_regions_) {
    if (address - known.base < known.size) return known.region;
  }
  Region* const region = device.memory.find(address);
  if (region)
    known_regions_[regions_learnt_++ % known_regions_.size()] = {region->base, region->size,
                                                                 region};
  return region;
}

void Grid::admit_clusters() {
  for (u64 number = 0; residents_.size() < capacity_ && admission_.take(number);) {
    residents_.push_back({number, turns.admit(), nullptr});
  }
}

Grid::Resident& Grid::choose() {
  if (turns.schedule() == Schedule::Seeded) {
    // A ration shared among all residents may run out before one finishes and a sample is drawn.
    if (device.ration && running_ > 0 && launch.kernel->communication == Communication::None) {
      return *std::ranges::find_if(residents_,
                                   [](const Resident& each) { return each.cluster != nullptr; });
    }
    return residents_[device.random.below(residents_.size())];
  }
  const bool wants_more = turns.wants_more_than(running_);
  return *std::ranges::max_element(residents_, {}, [&](const Resident& resident) {
    if (resident.cluster) return resident.cluster->turn.priority;
    return wants_more ? resident.first_turn.priority : 0;  // Still ahead of those that wait.
  });
}

u64 Grid::place_of(const Resident& resident) const {
  const bool is_backwards = turns.starts_backwards() || admission_.starts_backwards();
  return is_backwards ? clusters.volume() - 1 - resident.number : resident.number;
}

void Grid::retire(Resident& resident) {
  --running_;
  const bool is_last = place_of(resident) == clusters.volume() - 1;
  device.observers.tell(&Observer::advanced, *this, ++finished_);
  spare_clusters_.push_back(std::move(resident.cluster));
  std::swap(resident, residents_.back());
  residents_.pop_back();
  if (admission_.note_finished(is_last)) {
    std::erase_if(residents_, [&](const Resident& other) {
      return !other.cluster && !admission_.keeps(other.number);
    });
  }
  admit_clusters();
}

bool Grid::run() {
  const bool is_usual = turns.schedule() == Schedule::Seeded;
  device.report.schedule = is_usual ? nullptr : kScheduleNames[static_cast<u8>(turns.schedule())];
  while (!residents_.empty()) {
    if (device.ration && device.steps > device.ration->last_step) device.ration->run_out();
    Resident& resident = choose();
    if (!resident.cluster) {
      if (spare_clusters_.empty()) spare_clusters_.push_back(std::make_unique<Cluster>(*this));
      resident.cluster = std::move(spare_clusters_.back());
      spare_clusters_.pop_back();
      ++running_;
      resident.cluster->start(place_of(resident), resident.first_turn);
    }
    const u64 steps_before = device.steps, changes_before = device.changes;
    const Cluster::Pause pause = resident.cluster->run();
    if (pause == Cluster::Pause::Finished) retire(resident);
    if (pause != Cluster::Pause::Waiting) continue;

    // Waiting is free, or the ration would run out before a deadlock shows.
    if (device.ration && device.changes == changes_before) {
      device.ration->last_step += device.steps - steps_before;
    }
    // What it waits for may be the work of a block that was left out.
    const bool lacks_blocks =
        device.ration && (device.ration->sampled_grids > 0 || admission_.runs_clusters_singly());
    if (lacks_blocks && device.idle.yields > kPatienceOfSample) device.ration->give_up();
    delayed_writes.land_newest();
    turns.defer(resident.cluster->turn);
    return false;
  }
  delayed_writes.land_all();
  device.report.schedule = nullptr;
  return true;
}

}  // namespace sim
