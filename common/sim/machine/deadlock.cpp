// The thread that polled last may only be a victim. So this looks at all that wait.
#include "sim/machine/deadlock.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

constexpr std::size_t kMostOtherLines = 4;

struct Waiter {
  ThreadId thread;
  SiteId site;
  const Instruction* poll;  ///< Null at a barrier or a warp's collective.
};

bool is_update(const Instruction& instruction, Update update) {
  return instruction.opcode == "atom" && static_cast<Update>(instruction.variant) == update;
}

bool takes_lock(const Instruction& instruction) {
  return is_update(instruction, Update::SwapIfEqual) || is_update(instruction, Update::Exchange);
}

/// The access that the loop at the start of a path repeats.
const Instruction* poll_of(const Path& path) {
  const Instruction* const end = &path.frame->routine->code.back();
  const Instruction* found = std::find_if(
      path.at, end, [](const Instruction& each) { return (each.memory.flags & kStrong) != 0; });
  return found == end ? path.at : found;
}

/// Those of the block that started first come first, since later ones tend to wait for them.
std::vector<Waiter> waiters_in(const Grid& grid) {
  std::vector<Waiter> waiters;
  for (const Block* block : grid.running_blocks()) {
    for (const Warp& warp : block->warps) {
      for (const Path& path : warp.ready()) {
        const Instruction* poll = poll_of(path);
        waiters.push_back({warp.first_thread + first_lane(path.lanes), poll->site, poll});
      }
      for (const auto* paths : {&warp.at_barrier, &warp.at_collective, &warp.at_cluster_barrier}) {
        for (const Path& path : *paths)
          waiters.push_back({warp.first_thread + first_lane(path.lanes), path.at->site, nullptr});
      }
    }
  }
  std::ranges::sort(waiters, {}, &Waiter::thread);
  return waiters;
}

std::string other_waits(const Device& device, const std::vector<Waiter>& waiters, SiteId own) {
  std::set<SiteId> named{own, 0};
  std::string list;
  for (const Waiter& waiter : waiters) {
    if (named.size() == kMostOtherLines + 2 || !named.insert(waiter.site).second) continue;
    const Witness who = device.timeline.witness(waiter.thread, waiter.site);
    list += text(list.empty() ? " Others wait too: " : "; ", "thread ", who.thread, " of block ",
                 who.block, waiter.poll ? " in the loop at " : " at the barrier at ",
                 device.report.describe(waiter.site));
  }
  return list.empty() ? "" : list + ".";
}

bool draws_tickets(const Kernel& kernel, const Instruction* poll) {
  return std::ranges::any_of(kernel.routines.front().code, [&](const Instruction& each) {
    return (!poll || each.site != poll->site) && !(each.memory.flags & kResultUnused) &&
           each.memory.space != Space::Shared &&
           (is_update(each, Update::Add) || is_update(each, Update::Inc));
  });
}

Finding at_mbarrier(const Device& device) {
  const auto& barrier = device.idle.barrier;
  Finding finding{
      FindingKind::Deadlock,
      text("The mbarrier that this thread waits for never completes its phase. It still needs ",
           barrier.arrivals, barrier.arrivals == 1 ? " arrival." : " arrivals."),
      device.timeline.witness(barrier.thread.value_or(0), barrier.site),
      {},
      "Initialise the barrier with the number of arrivals in each phase, and wait for the right "
      "phase. The threads that should arrive may be stuck themselves."};
  if (barrier.bytes == 0) return finding;
  finding.message +=
      text(" Its copies brought ", std::abs(barrier.bytes),
           barrier.bytes < 0 ? " bytes more" : " bytes fewer", " than it was told to expect.");
  if (barrier.arrivals == 0)
    finding.cure = "Expect exactly the bytes that the copies bring: a whole box, even at an edge.";
  return finding;
}

}  // namespace

Finding explain_deadlock(const Device& device, const Grid* grid) {
  const std::vector<Waiter> waiters = grid ? waiters_in(*grid) : std::vector<Waiter>();
  const auto& barrier = device.idle.barrier;
  if (barrier.thread &&
      (barrier.lacks_only_bytes() || warp_of(*barrier.thread) == warp_of(device.idle.thread))) {
    Finding finding = at_mbarrier(device);
    finding.message += other_waits(device, waiters, finding.where.site);
    return finding;
  }

  // A thread that holds a lock and polls for something else is the cause, and the rest its victims.
  auto first = std::ranges::find_if(
      waiters, [](const Waiter& each) { return each.poll && !takes_lock(*each.poll); });
  if (first == waiters.end()) first = std::ranges::find_if(waiters, &Waiter::poll);
  const Waiter waiter =
      first == waiters.end() ? Waiter{device.idle.thread, device.idle.site, nullptr} : *first;
  Finding finding{FindingKind::Deadlock,
                  "This loop waits for a change to memory that no running thread makes.",
                  device.timeline.witness(waiter.thread, waiter.site)};
  const bool is_lock = waiter.poll && takes_lock(*waiter.poll);
  if (is_lock) {
    finding.message = "This loop waits for a lock that no running thread releases.";
    finding.cure =
        "The lock must start as free, and its holder must release it on every path. It cannot "
        "while "
        "it waits at a barrier for the threads that want the lock.";
  }
  finding.message += other_waits(device, waiters, waiter.site);
  if (is_lock || !grid || grid->blocks_not_started() == 0) return finding;

  finding.message += text(" ", grid->blocks_not_started(),
                          " blocks of the grid cannot start until the waiting ones finish.");
  finding.cure =
      draws_tickets(*grid->launch.kernel, waiter.poll)
          ? "If blocks wait in the order of their tickets, the awaited one has started, so check "
            "that it sets its flag on every path, and to the value that is awaited. A block may "
            "not "
            "wait for one with a later ticket, nor for one that it finds by blockIdx."
          : "Blocks may start in any order, and only some fit on the GPU at once. A block may wait "
            "only for one that is known to be running: let each draw a ticket with atomicAdd and "
            "use "
            "that in place of blockIdx, or make the launch cooperative.";
  return finding;
}

}  // namespace sim
