// Whose turn it is among the blocks of a grid.
//
// The race checker finds accesses that nothing orders in any one run. A wrong protocol made of
// atomics shows only when threads really meet in the wrong order, and these schedules see to that.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "sim/program/kernel.hpp"

namespace sim {

enum class Schedule : u8 {
  Seeded,  ///< A block picked at random runs until it ends or has to wait.
  /// Warps take turns at every strong access, so that a lost update is lost. See DelayedWrites too.
  Interleaved,
  Forward,     ///< Blocks and warps run in order.
  Reverse,     ///< The last block starts first, and the last warp.
  Overtaken,   ///< Each block stalls after its first strong access, and later ones go ahead.
  Stalled,     ///< The same after it first publishes, so that a look-back has to go deep.
  Priorities,  ///< Random priorities, of which one drops now and then (PCT, ASPLOS 2010).
};

inline constexpr std::array<const char*, 7> kScheduleNames{
    "seeded", "interleaved", "forward", "reverse", "overtaken", "stalled", "priorities"};

std::optional<Schedule> schedule_named(std::string_view name);

/// A cluster's place in the queue. The highest priority runs.
struct Turn {
  i64 priority = 0;
  bool has_stalled = false;
};

class Turns {
 public:
  /// A kernel whose threads do not communicate has no use for any schedule but the seeded one.
  Turns(Schedule wanted, const Kernel& kernel, Random& random);

  Schedule schedule() const { return schedule_; }
  bool starts_backwards() const { return starts_backwards_; }
  /// Whether another cluster should start beside so many, although those need not wait.
  bool wants_more_than(u64 running) const;

  /// For a cluster that becomes resident.
  Turn admit();
  /// Whether the warp that has just executed this strong access must let others run.
  bool interrupts(Turn& turn, const Instruction& instruction);
  /// For a cluster that waits for others.
  void defer(Turn& turn) { turn.priority = -++events_; }

  /// Puts the warps of a block, or the blocks of a cluster, in the order in which they run.
  template <class Member, class Rank>
  void arrange(std::vector<Member*>& members, Rank Member::* rank);

 private:
  Schedule schedule_;
  bool starts_backwards_;
  Random& random_;
  i64 events_ = 0;
  u64 interruptions_ = 0;
};

template <class Member, class Rank>
void Turns::arrange(std::vector<Member*>& members, Rank Member::* rank) {
  // The order must not depend on which block had this one's place before.
  std::array<Member*, kMaxBlockThreads / kWarpSize> by_rank;
  for (Member* member : members) by_rank[member->*rank] = member;
  std::copy_n(by_rank.begin(), members.size(), members.begin());
  if (schedule_ == Schedule::Reverse) std::ranges::reverse(members);
  if (schedule_ == Schedule::Forward || schedule_ == Schedule::Reverse) return;
  for (std::size_t count = members.size(); count > 1; --count) {
    std::swap(members[count - 1], members[random_.below(count)]);
  }
}

}  // namespace sim
