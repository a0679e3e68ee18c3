#include "sim/machine/speculation.hpp"

#include <algorithm>

#include "sim/machine/worker.hpp"

namespace sim {
namespace {

constexpr u64 kCalledOff = ~u64{0};

void add_samples(Counters& total, const std::vector<const Counters*>& parts) {
  for (std::size_t kind = 0; kind < total.costliest.size(); ++kind) {
    const Counters* best = std::ranges::min(parts, {}, [&](const Counters* part) {
      return std::pair(-i64{part->costliest[kind].cost}, part->costliest[kind].chunk);
    });
    if (best->costliest[kind].cost > total.costliest[kind].cost)
      total.costliest[kind] = best->costliest[kind];
  }
}

}  // namespace

Speculation::Speculation(Device& device, Task& task, Lessons& lessons, u64 seed)
    : device(device),
      task(task),
      seed(seed),
      clusters(task.launch.grid.volume() / task.launch.cluster().volume()),
      is_on_one_core(lessons.needs_one_core),
      lessons_(lessons) {}

Speculation::~Speculation() = default;

Speculation::Outcome Speculation::run() {
  work();
  for (std::thread& helper : helpers_) helper.join();
  const Outcome outcome = outcome_;
  device.observers.tell(&Observer::speculation_ended, outcome == Outcome::Done);
  if (outcome == Outcome::Done) {
    add_up();
  } else {
    for (const auto& [region, plan] : plans_) {
      if (plan.claims) plan.claims->undo();
    }
  }
  return outcome;
}

void Speculation::work() try {
  auto own = std::make_unique<Worker>(*this);
  Worker& worker = *own;
  {
    const std::scoped_lock lock(mutex_);
    workers_.push_back(std::move(own));
  }
  worker.run();
} catch (const Restart&) {
  call_off(Outcome::Restart);
} catch (...) {
  // The exact run meets the same fault or limit, and reports it.
  call_off(Outcome::Refuted);
}

void Speculation::start_helpers() {
  std::call_once(helpers_started_, [this] {
    const u64 threads = is_on_one_core ? 1 : std::min<u64>(device.cores, clusters);
    try {
      while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  });
}

void Speculation::call_off(Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  outcome_ = std::max(outcome_.load(), outcome);
  first_unfinished_ = kCalledOff;
  first_unfinished_.notify_all();
}

void Speculation::check_not_called_off() const {
  if (outcome_.load(std::memory_order_relaxed) != Outcome::Done) throw Restart{};
}

void Speculation::spend(u64 steps) {
  if (!device.ration) return;
  const u64 spent = spent_steps_ += steps;
  if (device.steps + spent <= device.ration->last_step) return;
  call_off(Outcome::OverRation);
  throw Restart{};
}

void Speculation::add_up() {
  const std::vector<Counters*>& lines = task.launch.kernel->lines;
  std::vector<const Counters*> parts(workers_.size());
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t index = 0; index < parts.size(); ++index) {
      parts[index] = &workers_[index]->counters(line);
      *lines[line] += *parts[index];
    }
    add_samples(*lines[line], parts);
  }
  for (const auto& worker : workers_) device.steps += worker->device.steps;
}

RegionPlan& Speculation::plan_for(Region& region, RegionPlan::Kind kind, u32 bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = plans_.find(&region); known != plans_.end()) return known->second;
  if (const auto lesson = lessons_.cell_bytes.find(region.base);
      lesson != lessons_.cell_bytes.end() && kind != RegionPlan::Kind::Sums) {
    kind = RegionPlan::Kind::Claimed;
    bytes = std::min(bytes, lesson->second);
  }
  RegionPlan plan{kind, bytes, nullptr};
  if (kind != RegionPlan::Kind::Input)
    plan.claims = std::make_unique<Claims>(region, bytes, device.spare_pages);
  return plans_.emplace(&region, std::move(plan)).first->second;
}

void Speculation::restart_on_one_core() {
  const std::scoped_lock lock(mutex_);
  lessons_.needs_one_core = true;
  throw Restart{};
}

void Speculation::restart_with_cells(const Region& region, u32 bytes) {
  const std::scoped_lock lock(mutex_);
  u32& narrowest = lessons_.cell_bytes.try_emplace(region.base, bytes).first->second;
  narrowest = std::min(narrowest, bytes);
  throw Restart{};
}

std::optional<Chunk> Speculation::take_chunk(u64 wanted) {
  const std::scoped_lock lock(mutex_);
  const u64 left = clusters - next_cluster_;
  if (left == 0) return std::nullopt;
  // Smaller ones towards the end let all workers finish together.
  const Chunk chunk{next_cluster_,
                    next_cluster_ + std::min(wanted, left / (2 * u64{device.cores}) + 1)};
  next_cluster_ = chunk.end;
  unfinished_.insert(chunk.first);
  return chunk;
}

u64 Speculation::finish(Chunk chunk) {
  const std::scoped_lock lock(mutex_);
  check_not_called_off();
  unfinished_.erase(chunk.first);
  first_unfinished_ = unfinished_.empty() ? next_cluster_ : *unfinished_.begin();
  first_unfinished_.notify_all();
  return finished_clusters_ += chunk.end - chunk.first;
}

void Speculation::wait_until_first(Chunk chunk) const {
  // The turn mostly comes sooner than a sleeping thread could be woken.
  int spins = 1000;
  for (u64 seen = first_unfinished_; seen != chunk.first; seen = first_unfinished_) {
    if (seen == kCalledOff) throw Restart{};
    spins-- > 0 ? std::this_thread::yield() : first_unfinished_.wait(seen);
  }
}

bool run_speculatively(Device& device, Task& task) {
  Lessons& lessons = device.lessons[task.launch.kernel];
  if (lessons.needs_exact_run || task.launch.cooperative || !device.observers.allow_speculation())
    return false;
  // If it comes to an exact run, that must be the one which explore() has tried.
  Random random = device.random;
  const u64 seed = random.below(~u32{0});
  device.report.is_sealed = true;
  auto outcome = Speculation::Outcome::Restart;
  while (outcome == Speculation::Outcome::Restart)
    outcome = Speculation(device, task, lessons, seed).run();
  device.report.is_sealed = false;
  if (outcome == Speculation::Outcome::OverRation) device.ration->run_out();
  lessons.needs_exact_run = outcome == Speculation::Outcome::Refuted;
  if (outcome == Speculation::Outcome::Done) device.random = random;
  return outcome == Speculation::Outcome::Done;
}

}  // namespace sim
