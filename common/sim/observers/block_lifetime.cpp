#include "sim/observers/block_lifetime.hpp"

#include "ptx/text.hpp"
#include "sim/machine/cluster.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/observers/ordering.hpp"

namespace sim {
namespace {

/// Whether the lanes have heard from the block: through the cluster's barrier, or in any other way.
bool knows_start_of(Ordering& ordering, const Request& request, const Block& block) {
  if (request.warp.block.cluster_phases_seen > 0) return true;
  const LaneMask lanes = request.starter < 0 ? request.lanes : lane_bit(request.starter);
  return ordering.acquired_by(request.warp, lanes).time_of(Clock::Level::Block, block.serial) != 0;
}

void report_absent(Device& device, const AccessRecord& access, const Block& block,
                   const char* why) {
  const SiteId site = device.timeline.site_of(access);
  if (!device.report.is_new(FindingKind::AbsentBlock, site, site)) return;
  device.report.add(
      {FindingKind::AbsentBlock,
       text("This thread uses the shared memory of block ", block.position, ", which ", why, "."),
       device.timeline.witness(access)});
}

}  // namespace

void note_visit(Ordering& ordering, const Request& request, const AccessRecord& access) {
  Warp& warp = request.warp;
  Block& owner = *request.owner;
  if (&owner != &warp.block && !knows_start_of(ordering, request, owner)) {
    report_absent(warp.device, access, owner, "may not have started yet");
  } else if (owner.has_exited()) {
    report_absent(warp.device, access, owner, "may have exited already");
  }
  const int lane = request.thread_lane(first_lane(request.lanes));
  ordering.of(owner).visits[warp_of(access.thread)] = {access,
                                                       owner.cluster.arrivals_of(warp, lane)};
}

void check_visits_are_over(Ordering& ordering, const Block& block) {
  const Visits& visits = ordering.of(block).visits;
  if (visits.empty()) return;
  Device& device = block.warps.front().device;
  Clock known;
  for (const Warp& warp : block.warps) known.join(ordering.acquired_by(warp, warp.present));
  for (const auto& [visitor, visit] : visits) {
    if (device.timeline.covers(known, visit.access)) continue;
    if (device.timeline.is_wgmma(visit.access.thread)) {
      device.report.add({FindingKind::UnfinishedWgmma,
                         text("Block ", block.position,
                              " ends while this wgmma may still be reading its shared memory."),
                         device.timeline.witness(visit.access)});
    } else if (visit.access.flags & kAsync) {
      device.report.add(
          {FindingKind::UnfinishedCopy,
           text("Block ", block.position, " ends while this copy may still be ",
                visit.access.flags & kWrites ? "writing" : "reading", " its shared memory."),
           device.timeline.witness(visit.access)});
    } else if (visit.arrivals >= block.cluster_phases_seen) {
      report_absent(device, visit.access, block, "may have exited already");
    }
  }
}

}  // namespace sim
