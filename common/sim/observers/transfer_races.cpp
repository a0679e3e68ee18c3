#include "sim/observers/transfer_races.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

void report_race(Device& device, const AccessRecord& record, const Transfer& transfer) {
  const Actor& actor = transfer.task.actor;
  if (!device.report.is_new(FindingKind::GlobalRace, device.timeline.site_of(record), actor.site))
    return;
  const Witness where = device.timeline.witness(record);
  const char* earlier = !where.kernel.empty() ? "This thread "
                        : where.site != 0     ? "This library call "
                                              : "A copy or fill ";
  device.report.add(
      {FindingKind::GlobalRace,
       text(earlier, record.flags & kWrites ? "writes " : "reads ", transfer.region.describe(),
            ", which ",
            actor.site == 0 ? "a copy or fill"
                            : text(actor.name, " at ", device.report.describe(actor.site)),
            " in another stream ", transfer.writes ? "writes" : "reads",
            ". Nothing orders the two."),
       where, Witness{actor.site, ""}, kStreamCure});
}

}  // namespace

void check_transfer(Device& device, const Transfer& transfer) {
  const Task& task = transfer.task;
  Region& region = transfer.region;
  const u64 offset = transfer.offset, bytes = transfer.bytes;
  const bool writes = transfer.writes;
  // Most transfers have the device to themselves, and their history would only cost memory.
  if (!task.may_overlap) return;
  Timeline& timeline = device.timeline;
  History& history = region.history;
  history.prepare(region.size, 1U << std::countr_zero(offset | bytes | 4), timeline.era_start());
  const AccessRecord mine{timeline.now(), task.transfer_thread, task.actor.site,
                          writes ? u32{kWrites} : 0};
  if (writes) history.last_store = mine.time;

  const auto is_settled = [&](const AccessRecord& record) {
    return record.time < timeline.era_start() || record.thread == mine.thread ||
           record.time < task.known.time_of(Clock::Level::Grid, timeline.grid_of(record.thread));
  };
  for (u64 cell = offset >> history.cell_shift; cell < (offset + bytes) >> history.cell_shift;
       ++cell) {
    for (const auto* plane : {&history.stores, &history.latest, &history.earlier}) {
      const AccessRecord& record = (*plane)[cell];
      // Flags and atomics are meant to be used while others run.
      const bool conflicts = (writes || (record.flags & kWrites)) && !(record.flags & kStrong);
      if (conflicts && !is_settled(record)) report_race(device, record, transfer);
    }
    if (!writes && !is_settled(history.latest[cell])) history.earlier[cell] = history.latest[cell];
    (writes ? history.stores : history.latest)[cell] = mine;
  }
}

}  // namespace sim
