#include "sim/machine/collective.hpp"

#include "ptx/rows.hpp"
#include "ptx/text.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

bool same_operation(const Instruction& one, const Instruction& other) {
  if (one.collective->together) return &one == &other;
  return one.collective == other.collective && one.variant == other.variant &&
         one.type == other.type;
}

/// The lanes that wait at this kind of instruction with this mask.
LaneMask arrived(const Warp& warp, const Instruction& instruction, LaneMask members) {
  LaneMask result = 0;
  for (const Path& path : warp.at_collective) {
    if (!same_operation(*path.at, instruction)) continue;
    result |= path.lanes & members &
              lanes_where([&](std::size_t lane) { return warp.member_masks[lane] == members; });
  }
  return result;
}

/// Returns the origin of the undefined inputs, if there are any.
const Instruction* gather(const Warp& warp, const Path& path, LaneMask lanes, Exchange& exchange) {
  const std::vector<Slot>& in = path.at->in;
  for (std::size_t index = 0; index + 1 < in.size(); ++index) {
    const Row& source = warp.row(*path.frame, in[index]);
    const bool is_predicate = index == 0 && path.at->source_type.is_predicate();
    // The first path fills idle lanes too, so that nothing reads uninitialised memory.
    const LaneMask filled = &path == warp.at_collective.data() ? kAllLanes : lanes;
    if (is_predicate) {
      set_lanes(exchange.in[index], filled, [bits = source[0]](std::size_t lane) {
        return u64{(bits & kLaneBits[lane]) != 0};
      });
    } else {
      set_lanes(exchange.in[index], filled, [&](std::size_t lane) { return source[lane]; });
    }
  }
  const LaneMask undefined = path.frame->undefined_lanes(in[0]) & lanes;
  exchange.undefined_in |= undefined;
  return undefined != 0 ? path.frame->origins[in[0]] : nullptr;
}

void scatter(Warp& warp, const Path& path, LaneMask lanes, const Exchange& exchange,
             const Instruction* origin) {
  const std::vector<Slot>& out = path.at->out;
  Frame& frame = *path.frame;
  if (out.empty()) return;
  if (path.at->type.is_predicate()) {
    frame.set_predicate(out[0], lanes, exchange.flag);
  } else {
    copy_lanes(frame.registers[out[0]], lanes, exchange.value);
  }
  const LaneMask undefined = path.at->in_library ? 0 : exchange.undefined;
  warp.holds_undefined |= undefined != 0;
  frame.set_undefined(out[0], lanes, undefined, origin ? origin : path.at);
  if (out.size() > 1) {
    frame.set_predicate(out[1], lanes, exchange.flag);
    frame.set_undefined(out[1], lanes, 0, nullptr);
  }
}

void check_absent_members(Warp& warp, const Instruction& instruction, LaneMask members) {
  const LaneMask absent = members & warp.present & ~warp.live;
  const int skipper = warp.block.lane_that_went_around(warp, absent, instruction);
  if (skipper < 0) return;
  Device& device = warp.device;
  const int lane = first_lane(members & warp.live);
  device.report.add(
      {FindingKind::BadWarpMask,
       text("The mask ", Hex{members}, " names lane ", skipper, ", which went around this call."),
       device.timeline.witness(warp.first_thread + lane, instruction.site),
       device.timeline.witness(warp.first_thread + skipper, warp.last_stores[skipper]->site)});
}

void execute_together(Warp& warp, const Instruction& instruction) {
  Frame* const frame = warp.at_collective.front().frame;
  for (Path& path : warp.at_collective) {
    if (path.frame != frame)
      unsupported("a matrix operation in a function that a warp's lanes call apart");
    path.lanes = 0;
  }
  // The last event may have been another lane's exit.
  warp.frame = frame;
  warp.current = &instruction;
  if (warp.live != kAllLanes) {
    warp.fail(FindingKind::BadWarpMask, first_lane(warp.live),
              text("This matrix operation needs all 32 lanes of the warp, but only ",
                   std::popcount(warp.live), " take part."),
              "Give blocks a multiple of 32 threads, and let only whole warps return or branch "
              "before it.");
  }
  instruction.collective->together(warp, instruction, kAllLanes);
  warp.resume({&instruction + 1, frame, kAllLanes});
}

void execute(Warp& warp, const Instruction& instruction, LaneMask members) {
  if (instruction.collective->together) return execute_together(warp, instruction);
  check_absent_members(warp, instruction, members);
  Exchange exchange;
  exchange.lanes = members & warp.live;
  const Instruction* origin = nullptr;
  for (const Path& path : warp.at_collective) {
    if (const auto* more = gather(warp, path, path.lanes & exchange.lanes, exchange)) origin = more;
  }
  instruction.collective->compute(warp, instruction, exchange);
  warp.device.observers.tell(&Observer::lanes_exchanged, warp, exchange.lanes);
  for (Path& path : warp.at_collective) {
    const LaneMask lanes = path.lanes & exchange.lanes;
    if (lanes == 0) continue;
    scatter(warp, path, lanes, exchange, origin);
    warp.resume({path.at + 1, path.frame, lanes});
    path.lanes &= ~lanes;
  }
}

}  // namespace

void complete_collectives(Warp& warp) {
  for (const Path& path : warp.at_collective) {
    for (LaneMask rest = path.lanes; rest != 0;) {
      const auto members = static_cast<LaneMask>(warp.member_masks[first_lane(rest)]);
      const LaneMask here = arrived(warp, *path.at, members);
      if (here == (members & warp.live)) execute(warp, *path.at, members);
      rest &= ~here;
    }
  }
  std::erase_if(warp.at_collective, [](const Path& path) { return path.lanes == 0; });
}

void arrive_at_collective(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row& masks = warp.row(instruction.in.back());
  set_lanes(warp.member_masks, lanes, [&](std::size_t lane) { return masks[lane] & kAllLanes; });
  const LaneMask left_out =
      lanes & lanes_where([&](std::size_t lane) { return (masks[lane] & kLaneBits[lane]) == 0; });
  if (left_out != 0) {
    const int lane = first_lane(left_out);
    warp.fail(FindingKind::BadWarpMask, lane,
              text("Lane ", lane, " makes this call, but the mask ", Hex{warp.member_masks[lane]},
                   " leaves it out."));
  }
  warp.at_collective.push_back({&instruction, warp.frame, lanes});
  complete_collectives(warp);
}

void arrive_together(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  fill_lanes(warp.member_masks, lanes, kAllLanes);
  warp.at_collective.push_back({&instruction, warp.frame, lanes});
  complete_collectives(warp);
}

}  // namespace sim
