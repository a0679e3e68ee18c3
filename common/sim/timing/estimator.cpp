#include "sim/timing/estimator.hpp"

#include <numbers>
#include <utility>

#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr u64 kMostSampled = 32;
constexpr u64 kStepsOfCacheLine = 2;  // What following one takes, beside a warp's instruction.
constexpr u64 kMostHostBytes = 1 << 20;
constexpr u64 kPatienceWithOthers = 2000;  // Yields with no change to memory.

constexpr const char* kUsesTheHost =
    "its time depends on transfers between the host and the device, which the model leaves out";
constexpr const char* kDependsOnSample =
    "what a later kernel does depends on all the results of an earlier one, which is too large to "
    "simulate whole";

/// Each number lies far from all before it, and they fall into no rhythm with the rows of a grid.
u64 spread_number(u64 index, u64 clusters) {
  const double fraction = std::fmod(0.45 + static_cast<double>(index) / std::numbers::phi, 1);
  return static_cast<u64>(fraction * static_cast<double>(clusters));
}

bool waits_for_others(const Launch& launch) {
  return launch.kernel->communication == Communication::Handshakes;
}

}  // namespace

Estimator::Estimator(Device& device, u64 steps, Stop stop)
    : device_(device),
      gpu_(device.model.rates.value()),
      allowance_(steps),
      stop_(stop),
      traffic_(gpu_),
      clock_(gpu_, traffic_),
      call_(gpu_) {
  device.observers.attach(*this);
  device.sampler = this;
}

kernelcraft_sim_time Estimator::conclude() {
  device_.observers.detach(*this);
  device_.sampler = nullptr;
  device_.skips_matrix_values = false;
  if (device_.sticky_error != cudaSuccess && !why_stopped_)
    why_stopped_ = incomplete_.empty() ? "a kernel failed at the timed size" : kDependsOnSample;
  const LaunchTime total = call_.total(true);
  place_ = total.site == 0 ? "" : device_.report.describe(total.site);
  return {.ns = total.ns,
          .ns_without_allocations = call_.total(false).ns,
          .is_rough = is_rough_,
          .bound = total.bound,
          .place = place_.c_str(),
          .why_partial = why_stopped_};
}

void Estimator::stop(const char* why) {
  why_stopped_ = why;
  const kernelcraft_sim_time time = conclude();
  stop_(&time);
  std::abort();
}

void Estimator::queued(const Task& task, const std::vector<TaskPtr>& after) {
  call_.queued(task, after);
}

bool Estimator::takes_over(Task& task) {
  if (task.is_library_call) stop("it calls a closed library, whose kernels cannot be simulated");
  if (host_bytes_ += task.host_bytes; host_bytes_ > kMostHostBytes) stop(kUsesTheHost);
  copies_incomplete_ = false;
  if (!task.launch.kernel) return false;
  if (host_has_incomplete_) stop(kDependsOnSample);
  const Launch& launch = task.launch;
  const auto [steering, is_new] = steerings_.try_emplace(launch.kernel);
  if (is_new) steering->second = steering_of(*launch.kernel);
  steering_ = &steering->second;
  if (steering_->launches_from_device)
    stop("its kernels start further work themselves, which the model leaves out");
  device_.skips_matrix_values = !steering_->needs_matrix_values;
  estimate_launch(task);
  return true;
}

void Estimator::estimate_launch(Task& task) {
  const Launch& launch = task.launch;
  const std::tuple key(launch.kernel, launch.grid.volume(), launch.block.volume());
  if (const auto earlier = earlier_launches_.find(key);
      earlier != earlier_launches_.end() && steps_ > allowance_ && steering_->results.empty()) {
    call_.time_of(task) = earlier->second.time;
    incomplete_.insert(earlier->second.written.begin(), earlier->second.written.end());
    return;
  }
  if (steps_ > 4 * allowance_) stop("it has too many launches to simulate");

  const Occupancy occupancy(launch, device_.model);
  traffic_.begin_launch(occupancy, !waits_for_others(launch));
  clock_.begin_launch(launch);
  is_rough_ |= clock_.guesses_spills();
  written_.clear();
  left_out_warps_ = reads_incomplete_ = writes_to_host_ = false;
  const std::vector<Sample> samples = run_sample(task);

  // The first block often has a job of its own, so it stands only for itself.
  const auto size = static_cast<double>(launch.cluster().volume());
  const double clusters = occupancy.blocks / size, count = static_cast<double>(samples.size());
  const bool has_first = count > 1 && std::ranges::count(samples, 0U, &Sample::number) > 0;
  LaunchWork work{std::vector<Demand>(launch.kernel->lines.size())};
  for (const Sample& sample : samples) {
    const double weight = !has_first           ? clusters / count
                          : sample.number == 0 ? 1
                                               : (clusters - 1) / (count - 1);
    for (std::size_t line = 0; line < work.lines.size(); ++line)
      work.lines[line].add(sample.lines[line], weight);
    work.block_cycles += weight * size * sample.cycles;
    work.longest_block = std::max(work.longest_block, sample.cycles);
  }
  traffic_.end_launch(clusters / count * warp_scale_, work.lines);
  call_.time_of(task) = time_of(launch, occupancy, work, gpu_);
  earlier_launches_[key] = {call_.time_of(task), written_};
  if (why_stopped_) stop(why_stopped_);
  if (count < clusters || left_out_warps_ || reads_incomplete_) {
    incomplete_.insert(written_.begin(), written_.end());
    host_has_incomplete_ |= writes_to_host_;
  }
}

std::vector<Estimator::Sample> Estimator::run_sample(Task& task) {
  const Launch& launch = task.launch;
  const u64 clusters = launch.grid.volume() / launch.cluster().volume();
  if (launch.cooperative && clusters > 1 && waits_for_others(launch))
    stop("its blocks wait for the whole grid, so that no sample of them can run");
  if (steering_->draws_work && clusters > 1)
    stop("its blocks share out the work as they go, so that no sample stands for all");
  device_.timeline.open_host_grid(task.known);
  Grid grid(device_, task, Schedule::Seeded);
  task.grid_id = grid.id;
  Cluster cluster(grid);

  // Each launch leaves most of what is left to those that follow.
  const u64 first_step = steps_;
  const u64 budget = (allowance_ - std::min(allowance_, steps_)) / 4;
  std::vector<Sample> samples;
  std::set<u64> done;
  const auto run = [&](u64 number) {
    if (done.insert(number).second) samples.push_back(run_cluster(cluster, number));
  };
  const auto can_afford = [&](u64 more, u64 limit) {
    const u64 used = steps_ - first_step;
    return !why_stopped_ && !left_out_warps_ && used + u128{used} * more / done.size() <= limit;
  };
  // A block may wait for those before it, so then the sample is the start of the grid.
  const bool is_in_order = waits_for_others(launch);
  run(is_in_order ? 0 : spread_number(0, clusters));
  for (u64 index = 1; index < kMostSampled && index < clusters && can_afford(1, budget); ++index)
    run(is_in_order ? index : index == 3 ? 0 : spread_number(index, clusters));
  if (can_afford(clusters - done.size(), budget)) {
    for (u64 number = 0; number < clusters && can_afford(1, 2 * budget); ++number) run(number);
  }
  return samples;
}

Estimator::Sample Estimator::run_cluster(Cluster& cluster, u64 number) {
  steps_before_cluster_ = steps_;
  last_warp_ = nullptr;
  warp_scale_ = 1;
  clock_.begin_cluster(number);
  device_.idle = {};
  try {
    cluster.start(number, {});
    while (cluster.run() != Cluster::Pause::Finished) {
      if (device_.idle.yields > kPatienceWithOthers)
        stop("its blocks wait for others that a sample leaves out");
    }
  } catch (const Cut& cut) {
    warp_scale_ = cut.times;
    why_stopped_ = cut.why;
    left_out_warps_ = true;
  }
  Sample sample{number, clock_.finish(warp_scale_), std::vector<Demand>(clock_.lines().size())};
  for (std::size_t line = 0; line < sample.lines.size(); ++line)
    sample.lines[line].add(clock_.lines()[line], warp_scale_);
  return sample;
}

/// Call when another warp takes over.
void Estimator::cut_if_too_long(const Warp& warp) const {
  const Block& block = warp.block;
  if (steps_ - steps_before_cluster_ < allowance_ / 8 || block.in_cluster) return;
  // Warps that never meet run one after another here, and a few stand for all.
  const auto finished = std::ranges::count(block.warps, 0U, &Warp::live);
  const auto begun = std::ranges::count_if(block.warps, &Warp::has_begun);
  if (block.barriers_passed == 0 && finished >= 2 && begun == finished + 1)
    throw Cut{static_cast<double>(block.warps.size()) / static_cast<double>(finished), nullptr};
}

void Estimator::executing(Warp& warp, const Instruction& instruction, LaneMask, LaneMask lanes) {
  if (std::exchange(last_warp_, &warp) != &warp) cut_if_too_long(warp);
  if (++steps_ - steps_before_cluster_ > 2 * allowance_)
    throw Cut{1, "one block runs for too long to be simulated to its end"};
  clock_.executing(warp, instruction, lanes);
}

void Estimator::accessed(const Request& request, const Effect&) {
  steps_ += 1 + kStepsOfCacheLine * clock_.accessed(request);
  if (request.space != Space::Global) return;
  const Region& region = *request.region;
  const MemoryAccess& access = request.instruction.memory;
  if (region.host_can_access() && region.size > kMostHostBytes) stop(kUsesTheHost);
  // A GPU stores an array in tiles, and the simulator in rows, so its misses are not the GPU's.
  is_rough_ |= request.warp.current->opcode == "tex";
  if (access.flags & kWrites) {
    written_.insert(region.base);
    writes_to_host_ |= region.host_can_access();
  }
  if (!incomplete_.contains(region.base)) return;
  const Steers steers = steering_->of(*request.warp.current);
  if (steers == Steers::Work) stop(kDependsOnSample);
  is_rough_ |= steers != Steers::Nothing;
  reads_incomplete_ = true;
}

void Estimator::transferring(const Transfer& transfer) {
  const Region& region = transfer.region;
  if (!transfer.writes) {
    copies_incomplete_ = incomplete_.contains(region.base);
    host_has_incomplete_ |= copies_incomplete_ && transfer.task.host_bytes != 0;
  } else if (copies_incomplete_) {
    incomplete_.insert(region.base);
  } else if (transfer.bytes == (region.buffer ? region.buffer->bytes : region.size)) {
    incomplete_.erase(region.base);
  }
  LaunchTime& time = call_.time_of(transfer.task);
  time.bound = "memory";
  time.busy_ns += traffic_.transfer(region, transfer.bytes, transfer.writes) / gpu_.cycles_per_ns;
  time.ns = time.busy_ns + gpu_.memory_latency / gpu_.cycles_per_ns;
}

}  // namespace sim
