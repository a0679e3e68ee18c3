#include "sim/observers/grid_survey.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr u64 kStepsOfSurveyedBlock = 100'000;
// A lower cap shows in the problems that run whole.
constexpr u32 kFewestSurveyedBlocks = 32;
constexpr u64 kFewestToWrap = 256;
constexpr u64 kWrapOfOffset = u64{1} << 32;
constexpr u64 kFarthestBlock = u64{1} << 31;

struct BlockGivenUp {};

Dim3 last_position(const Grid& grid) {
  return {grid.clusters.x - 1, grid.clusters.y - 1, grid.clusters.z - 1};
}

kernelcraft_sim_flaw flaw_in(const Grid& grid, kernelcraft_sim_flaw_kind kind, u64 number,
                             char axis = 0) {
  kernelcraft_sim_flaw flaw{.kind = kind, .number = number, .axis = axis, .kernel = {}};
  grid.launch.kernel->name.copy(flaw.kernel, sizeof(flaw.kernel) - 1);
  return flaw;
}

}  // namespace

bool GridSurvey::takes_over(Task& task) {
  const Launch& launch = task.launch;
  if (!launch.kernel) return false;
  // Nothing is computed from here on, so the host must not see any results.
  device_.ration->sampled_grids = 1;
  if (launch.kernel->calls_runtime) device_.ration->give_up();
  device_.timeline.open_host_grid(task.known);
  Grid grid(device_, task, Schedule::Seeded);
  task.grid_id = grid.id;
  if (launch.cooperative) return true;

  device_.report.before_finding = [](const Finding&) { throw BlockGivenUp{}; };
  if (note_work_of(grid, last_position(grid)) && note_work_of(grid, {0, 0, 0})) {
    const Accesses of_first = of_block_;
    look_for_repeat(grid, of_first);
    look_for_wrapping_offset(grid, of_first);
    survey_axis(grid, &Dim3::x, 'x');
    survey_axis(grid, &Dim3::y, 'y');
    survey_axis(grid, &Dim3::z, 'z');
  }
  device_.report.before_finding = nullptr;
  return true;
}

// Whatever power of two a number wraps around at, the highest one in the grid becomes 0.
void GridSurvey::look_for_repeat(Grid& grid, const Accesses& of_first) {
  const Kernel& kernel = *grid.launch.kernel;
  const u64 number = std::bit_floor(grid.clusters.volume() - 1);
  const bool stores = std::ranges::any_of(of_first | std::views::keys, [](const Instruction* each) {
    return each->memory.only_writes();
  });
  // In a rehearsal, all blocks draw the same ticket.
  if (number < kFewestToWrap || !stores || kernel.communication != Communication::None) return;
  if (try_block(grid, grid.clusters.position_of(number)) == of_first)
    wrapping_ = flaw_in(grid, KERNELCRAFT_SIM_REPEATING_BLOCK, number);
}

// No earlier kernel has run, so a table of places reads as whatever is guessed. A guess of 1 shows
// how many bytes a place stands for, and so which guess should move an access by 4 GiB.
void GridSurvey::look_for_wrapping_offset(Grid& grid, const Accesses& of_first) {
  const auto address_with = [&](const Instruction* instruction, u64 guess) -> std::optional<u64> {
    device_.rehearsed_guess = guess;
    const std::optional<Accesses> made = try_block(grid, {0, 0, 0});
    device_.rehearsed_guess = 0;
    if (!made || !made->contains(instruction)) return std::nullopt;
    return made->at(instruction).front().address;
  };
  for (const auto& [instruction, made] : of_first) {
    const u64 address = made.front().address;
    const Region* region = grid.region_at(address);
    if (!region || !region->buffer || region->buffer->is_read_only ||
        !region->buffer->holds(address - region->base + kWrapOfOffset, 1))
      continue;
    const u64 bytes_of_place = address_with(instruction, 1).value_or(address) - address;
    if (bytes_of_place < 2 || bytes_of_place >= kWrapOfOffset ||
        !std::has_single_bit(bytes_of_place))
      continue;
    const u64 place = kWrapOfOffset / bytes_of_place;
    if (address_with(instruction, place) == address)
      wrapping_ = flaw_in(grid, KERNELCRAFT_SIM_WRAPPING_OFFSET, place);
    return;  // the block's other stores mostly share that offset
  }
}

void GridSurvey::survey_axis(Grid& grid, u32 Dim3::* axis, char name) {
  const u32 length = grid.clusters.*axis;
  if (length < kFewestSurveyedBlocks) return;
  // A kernel may number its blocks through all axes, so the others stay at their ends.
  const auto at = [&](u64 index) {
    Dim3 position = last_position(grid);
    position.*axis = static_cast<u32>(index);
    return position;
  };
  const std::optional<Accesses> beyond = try_block(grid, at(length));
  if (!beyond || beyond->empty()) return;
  // The very last block may have a job of its own.
  const std::optional<Accesses> inside = try_block(grid, at(length - 2));
  if (!inside || !note_work_of(grid, at(0))) return;

  Accesses as_inside;
  for (const auto& [instruction, made] : *inside) {
    const auto found = beyond->find(instruction);
    if (found == beyond->end()) return;
    const bool is_in_memory = std::ranges::all_of(
        found->second, [&](Access each) { return grid.region_at(each.address) != nullptr; });
    // If blocks count down from the end of the grid, the one beyond gets a negative index.
    const bool lies_ahead = found->second.front() > made.front();
    if (is_in_memory && lies_ahead && found->second.size() >= made.size()) as_inside.insert(*found);
  }

  // An index may overflow and pass the check again, so no single place is sure to be far enough.
  for (u64 index = u64{2} * length; !as_inside.empty() && index < kFarthestBlock; index *= 2) {
    const std::optional<Accesses> far = try_block(grid, at(index));
    if (!far) return;
    Suspect suspect{flaw_in(grid, KERNELCRAFT_SIM_TOO_FEW_BLOCKS, grid.launch.grid.*axis, name),
                    grid.launch.kernel,
                    {}};
    for (const auto& [instruction, made] : as_inside) {
      if (!far->contains(instruction)) suspect.left_work.push_back(made);
    }
    if (suspect.left_work.empty()) continue;
    return suspects_.push_back(std::move(suspect));
  }
}

bool GridSurvey::note_work_of(Grid& grid, Dim3 position) {
  const bool has_finished = try_block(grid, position).has_value();
  for (const OfInstruction& made : of_block_ | std::views::values) {
    of_outer_blocks_[grid.launch.kernel].insert(made.begin(), made.end());
    if (position == Dim3{0, 0, 0}) of_first_blocks_.insert(made.begin(), made.end());
  }
  return has_finished;
}

std::optional<GridSurvey::Accesses> GridSurvey::try_block(Grid& grid, Dim3 position) {
  of_block_.clear();
  last_step_of_block_ = device_.steps + kStepsOfSurveyedBlock;
  Cluster cluster(grid);
  Cluster::Pause pause = Cluster::Pause::Interrupted;
  try {
    cluster.start_at(position, {});
    while (pause == Cluster::Pause::Interrupted) pause = cluster.run();
  } catch (const BlockGivenUp&) {   // NOLINT(bugprone-empty-catch): it has not finished.
  } catch (const KernelAborted&) {  // NOLINT(bugprone-empty-catch): likewise.
  }
  device_.printed.clear();
  // Warps take their turns in any order.
  for (OfInstruction& made : of_block_ | std::views::values) std::ranges::sort(made);
  if (device_.steps > device_.ration->last_step) device_.ration->run_out();
  return pause == Cluster::Pause::Finished ? std::optional(of_block_) : std::nullopt;
}

void GridSurvey::end_block_if_too_long() const {
  if (device_.steps > last_step_of_block_) throw BlockGivenUp{};
}

void GridSurvey::accessed(const Request& request, const Effect&) {
  end_block_if_too_long();
  if (request.space != Space::Global) return;
  OfInstruction& made = of_block_[request.warp.current];
  const bool writes = (request.instruction.memory.flags & kWrites) != 0;
  for (const int lane : Lanes{request.lanes}) made.push_back({request.addresses[lane], writes});
}

void GridSurvey::transferring(const Transfer& transfer) {
  Ration& ration = *device_.ration;
  device_.steps += transfer.bytes / Ration::kBytesOfStep;
  const bool is_download = !transfer.writes && transfer.task.host_bytes > 0;
  if (device_.steps > ration.last_step || (is_download && ration.sampled_grids > 0))
    ration.give_up();
}

kernelcraft_sim_flaw GridSurvey::flaw() const {
  for (const Suspect& suspect : suspects_) {
    const auto is_made = [&](Access each) {
      return of_first_blocks_.contains(each) || of_outer_blocks_.at(suspect.kernel).contains(each);
    };
    const auto is_left_undone = [&](const OfInstruction& left) {
      return std::ranges::none_of(left, is_made);
    };
    if (std::ranges::any_of(suspect.left_work, is_left_undone)) return suspect.flaw;
  }
  return wrapping_;
}

}  // namespace sim
