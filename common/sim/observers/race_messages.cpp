#include "sim/observers/race_messages.hpp"

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/program/analysis.hpp"

namespace sim {
namespace {

constexpr const char* kAcquireCure =
    "This thread has seen the flag or taken the lock, but has not acquired what was released "
    "there. "
    "Call __threadfence() before this access, or read the flag with memory_order_acquire. The "
    "scope "
    "must include the other thread, and a fence in another lane counts only after a __syncwarp().";

constexpr const char* kHandshakeCure =
    "If a flag or a lock is meant to order them, the earlier access must be followed by a fence or "
    "a "
    "release in its own thread, or by a barrier and then one in another, before that flag is set "
    "or "
    "that same lock is given up. __threadfence_block() does not reach other blocks, nor a "
    "cluster's "
    "fence other clusters, and volatile orders nothing. Otherwise put a barrier between the two, "
    "or "
    "use atomics.";

constexpr const char* kFlagCure =
    "Blocks run in any order. Give each thread its own element, use atomics, or split the work "
    "into "
    "two kernels. Data passed by a flag or a lock needs a release in the thread that wrote it and "
    "an "
    "acquire in the one that reads it: __threadfence() before the flag is set, and again after it "
    "is seen.";

/// No fence mends such a lock. Empty if the kernel has none.
std::string cure_for_split_lock(const Warp& warp) {
  const auto lock = find_split_lock(*warp.block.grid.launch.kernel);
  if (!lock) return "";
  const Report& report = warp.device.report;
  return text(
      "If the word that is tested at ", report.describe(lock->first), " and set at ",
      report.describe(lock->second),
      " is a lock, it lets in every thread that finds it free between the two. Test and set "
      "it in one step, with while (atomicCAS(lock, 0, 1) != 0), and call __threadfence() "
      "after taking it and before releasing it.");
}

const char* verb(u32 flags, bool past) {
  if (flags & kAtomicUpdate) return past ? "atomically updated" : "atomically updates";
  if (flags & kWrites) return past ? "wrote" : "writes";
  return past ? "read" : "reads";
}

/// Empty for the kind's usual one.
const char* cure_for(const Request& request, const AccessRecord& earlier) {
  const Timeline& timeline = request.warp.device.timeline;
  const ThreadId me = request.warp.first_thread;
  if (const Task& task = request.warp.block.grid.task;
      task.primary && timeline.covers(task.known, earlier)) {
    return "A programmatic dependent launch lets this kernel start before earlier ones have ended. "
           "Call cudaGridDependencySynchronize() before this access.";
  }
  if (timeline.grid_of(earlier.thread) != timeline.grid_of(me)) {
    return "The two grids may run at the same time. Order them with one stream or an event. "
           "A child grid sees only what was written before its launch, and its results are "
           "safe to read only from a later or a tail launch.";
  }
  if (timeline.is_wgmma(earlier.thread)) {
    return "A wgmma reads its tiles until a wgmma.wait_group covers it, and wait_group N leaves "
           "the newest N groups running. Release or refill a stage only after that, in every "
           "warpgroup that reads it.";
  }
  if (earlier.flags & kAsync) {
    return "A copy runs beside the thread that started it, so __syncthreads() does not wait for "
           "it. "
           "Wait for the right phase of its mbarrier or, after a bulk store, for its group.";
  }
  if (timeline.is_wgmma(request.agent)) {
    return "A wgmma reads what many threads have stored. Have them execute fence.proxy.async and "
           "then meet the warpgroup at a barrier.";
  }
  if (request.agent != kNoAgent) {
    return "Start a copy only after a barrier that all earlier users of its memory have passed.";
  }
  const u32 flags = request.instruction.memory.flags;
  const u32 either = flags | earlier.flags, both = flags & earlier.flags;
  const bool same_block = block_of(earlier.thread) == block_of(me);
  if ((both & kStrong) && (either & (kBlockScope | kClusterScope)) && !same_block) {
    return "An atomic is atomic only among the threads of its scope, and these two do not share "
           "the narrower one. Give both the scope of the device.";
  }
  if ((either & kAtomicUpdate) && !(both & kWrites) && !(both & kStrong)) {
    return "Others may change the word between a plain load and an atomic, and then an update is "
           "lost. Use the value that the atomic itself returns, or read the word only after a "
           "barrier or in a later kernel.";
  }
  const Communication communication = request.warp.block.grid.launch.kernel->communication;
  if (communication == Communication::Handshakes && request.space != Space::Shared) {
    return kHandshakeCure;
  }
  if ((either & kVolatile) && !same_block) {
    return "volatile only makes each access go to memory. It does not make an update atomic, so "
           "use "
           "an atomic for that. Nor does it publish data: the thread that wrote it must call "
           "__threadfence() before it tells others.";
  }
  if (warp_of(earlier.thread) == warp_of(me)) {
    return "The threads of a warp do not run in lockstep. Put a barrier between the two accesses "
           "(__syncwarp() will do if only one warp is involved), or use atomics if several "
           "threads update one word.";
  }
  if (same_block) {
    return "Put __syncthreads() between the two accesses, or use atomics if several threads "
           "update one word.";
  }
  if (request.space != Space::Shared) return communication == Communication::None ? "" : kFlagCure;
  return "__syncthreads() waits for one block only. Put cluster.sync() between the two accesses, "
         "or "
         "use atomics if several threads update one word.";
}

}  // namespace

void report_race(Ordering& ordering, const Request& request, int lane,
                 const AccessRecord& earlier) {
  const Warp& warp = request.warp;
  const Timeline& timeline = warp.device.timeline;
  Report& report = warp.device.report;
  const FindingKind kind =
      request.space == Space::Shared ? FindingKind::SharedRace : FindingKind::GlobalRace;
  if (!report.is_new(kind, warp.site(), timeline.site_of(earlier))) return;

  const u32 flags = request.instruction.memory.flags;
  const Witness where = warp.witness(request.thread_lane(lane)), other = timeline.witness(earlier);
  const std::string mine =
      text(request.actor(), " ", verb(flags, false), " ", request.describe(lane), ", which ");
  if (other.kernel.empty()) {
    // A kernel may poll a word that the host sets with a copy.
    if (flags & kStrong) return;
    return report.add(
        {kind,
         text(mine,
              other.site == 0 ? "a copy or fill"
                              : "the library call at " + report.describe(other.site),
              " in another stream ", verb(earlier.flags, false), ". Nothing orders the two."),
         where, other, kStreamCure});
  }
  const bool other_grid = timeline.grid_of(earlier.thread) != timeline.grid_of(warp.first_thread);
  std::string who = text("thread ", other.thread);
  if (other_grid || other.block != where.block) who += text(" of block ", other.block);
  if (other_grid) who += text(" in another grid (", other.kernel, ")");
  std::string cure = other_grid || (earlier.flags & kAsync) ? "" : cure_for_split_lock(warp);
  if (cure.empty()) {
    cure = ordering.lacks_only_acquire(earlier, request, lane) ? kAcquireCure
                                                               : cure_for(request, earlier);
  }
  const char* work = timeline.work_of(earlier.thread);
  const std::string place = report.describe(other.site);
  report.add(
      {kind,
       earlier.flags & kAsync
           ? text(mine, earlier.flags & kWrites ? "is written" : "is read", " by the ", work,
                  " that ", who, " started at ", place, ". Nothing has waited for that ", work, ".")
           : text(mine, who, " ", verb(earlier.flags, true), " at ", place,
                  ". Nothing orders the two."),
       where, other, cure});
}

void note_filter(const Request& request, const AccessRecord& earlier) {
  Device& device = request.warp.device;
  device.report.add_note(
      earlier.flags & kFilterRead ? device.timeline.site_of(earlier) : request.warp.site(),
      "This plain load races with atomics on the same word. That does no harm here, because a "
      "stale value only lets through an atomic that changes nothing. A relaxed load through "
      "cuda::atomic_ref would do the same without the race.");
}

}  // namespace sim
