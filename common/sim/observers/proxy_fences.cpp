#include "sim/observers/proxy_fences.hpp"

#include "ptx/text.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr const char* kWgmmaCure =
    "A barrier does not order ordinary stores against a wgmma, and neither does wgmma.fence. Have "
    "the threads that wrote execute fence.proxy.async, and then meet at the barrier.";

}  // namespace

void check_proxy_fence(Ordering& ordering, const Request& request) {
  const Warp& warp = request.warp;
  const BlockOrder& order = ordering.of(warp.block);
  Device& device = warp.device;
  const History& history = request.region->history;
  const bool is_wgmma = device.timeline.is_wgmma(request.agent);
  // NVIDIA's own kernels give a wgmma what cp.async has written, with no fence.
  const u32 exempt = kAsync | (is_wgmma ? kSmallCopy : 0);
  for (const int lane : Lanes{request.lanes}) {
    const u64 first = request.offsets[lane] >> history.cell_shift;
    for (u64 cell = first; cell < first + (request.instruction.memory.bytes >> history.cell_shift);
         ++cell) {
      for (const AccessRecord& store : {history.stores[cell], history.latest[cell]}) {
        if (store.time < order.started || (store.flags & (kWrites | exempt)) != kWrites ||
            block_of(store.thread) != warp.block.serial ||
            device.timeline.covers(order.fenced_for_copies, store)) {
          continue;
        }
        // A store that is not even ordered has been reported as a race.
        if (!ordering.happens_before(store, request, lane)) return;
        const Witness other = device.timeline.witness(store);
        return device.report.add(
            {FindingKind::MissingProxyFence,
             text(request.actor(), " reads ", request.describe(lane), ", which thread ",
                  other.thread, " wrote at ", device.report.describe(other.site),
                  ". No fence.proxy.async lies between, so the ",
                  device.timeline.work_of(request.agent), " may read what was there before."),
             warp.witness(request.starter), other, is_wgmma ? kWgmmaCure : ""});
      }
    }
  }
}

}  // namespace sim
