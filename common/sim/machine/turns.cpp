#include "sim/machine/turns.hpp"

#include <algorithm>
#include <utility>

namespace sim {
namespace {

// Priorities lie in bands, and those of clusters that wait are below zero.
constexpr i64 kInterruptedBand = i64{1} << 40;
constexpr i64 kFreshBand = i64{1} << 50;

// Where all threads retry a compare-and-swap, taking turns costs the square of their number.
constexpr u64 kMostInterruptions = 20'000;
constexpr u64 kInterleavedClusters = 8;
constexpr u32 kAccessesForEachDrop = 4;

bool publishes(const MemoryAccess& access) {
  return (access.flags & kWrites) &&
         (!(access.flags & kAtomicUpdate) || (access.flags & kResultUnused));
}

}  // namespace

std::optional<Schedule> schedule_named(std::string_view name) {
  const auto* const found = std::ranges::find(kScheduleNames, name);
  if (found == kScheduleNames.end()) return std::nullopt;
  return static_cast<Schedule>(found - kScheduleNames.begin());
}

// CUB's scan counts on blocks starting in order. NVIDIA can promise that to itself.
Turns::Turns(Schedule wanted, const Kernel& kernel, Random& random)
    : schedule_(kernel.communication == Communication::None ? Schedule::Seeded : wanted),
      starts_backwards_(schedule_ == Schedule::Reverse && !kernel.waits_in_library),
      random_(random) {}

bool Turns::wants_more_than(u64 running) const {
  return schedule_ != Schedule::Interleaved || running < kInterleavedClusters;
}

Turn Turns::admit() {
  if (schedule_ == Schedule::Priorities) return {kFreshBand + random_.below(1U << 30)};
  return {kFreshBand - ++events_};
}

bool Turns::interrupts(Turn& turn, const Instruction& instruction) {
  if (interruptions_ == kMostInterruptions) return false;
  switch (schedule_) {
    case Schedule::Priorities:
      if (random_.below(kAccessesForEachDrop) != 0) return false;
      [[fallthrough]];
    case Schedule::Interleaved:
      turn.priority = kInterruptedBand - ++events_;
      break;
    case Schedule::Stalled:
      if (!publishes(instruction.memory)) return false;
      [[fallthrough]];
    case Schedule::Overtaken:
      if (std::exchange(turn.has_stalled, true)) return false;
      turn.priority = kInterruptedBand + ++events_;
      break;
    default:
      return false;
  }
  ++interruptions_;
  return true;
}

}  // namespace sim
