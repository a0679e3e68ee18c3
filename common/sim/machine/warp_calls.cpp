// A warp's call stacks.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/warp.hpp"

namespace sim {
namespace {

constexpr u32 kFrameAlignment = 64;
constexpr u32 kMaxStackBytes = 1 << 20;
// ptxas decides how large a frame is. None is smaller than its return address.
constexpr u64 kSmallestFrameBytes = 8;
constexpr u64 kAlwaysAllowedDepth = 1024;

}  // namespace

Frame& Warp::enter(const Routine& routine, Frame* caller, LaneMask lanes) {
  if (spare_frames_.empty()) {
    spare_frames_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  }
  Frame& entered = *spare_frames_.back();
  spare_frames_.pop_back();
  entered.routine = &routine;
  entered.caller = caller;
  entered.call = current;
  entered.depth = caller ? caller->depth + 1 : 0;
  entered.local_start =
      caller ? static_cast<u32>(round_up(caller->local_end(), kFrameAlignment)) : 0;
  entered.occupants = lanes;
  if (entered.registers.size() < routine.slot_count) {
    entered.registers.resize(routine.slot_count);
    entered.undefined.resize(routine.slot_count);
    entered.origins.resize(routine.slot_count);
  }
  if (holds_undefined) std::ranges::fill(entered.undefined, 0);
  entered.marks.clear();
  entered.registers[kFrameBaseSlot].fill(entered.local_start);
  reserve_stack(entered.local_end());
  return entered;
}

void Warp::reserve_stack(u32 bytes) {
  if (bytes <= stack_stride) return;
  if (bytes > kMaxStackBytes)
    unsupported("more than ", kMaxStackBytes, " bytes of stack in a thread");
  const u64 stride = std::bit_ceil(std::max(bytes, kFrameAlignment));
  Region larger(Region::Kind::Private, stride * kWarpSize);
  larger.set_defined(0, larger.size, true);
  for (int lane = 0; lane < kWarpSize && stack_stride > 0; ++lane) {
    std::memcpy(larger.data + lane * stride, local_bytes(lane, 0), stack_stride);
    std::memcpy(&larger.state[lane * stride], &stacks.state[lane * stack_stride], stack_stride);
  }
  stacks = std::move(larger);
  stack_stride = stride;
}

void Warp::copy_locals(LaneMask lanes, const std::vector<Extent>& from, u32 from_start,
                       const std::vector<Extent>& to, u32 to_start) {
  if (from.size() != to.size()) unsupported("a call that does not match its function's signature");
  for (std::size_t item = 0; item < from.size(); ++item) {
    const u32 bytes = std::min(from[item].bytes, to[item].bytes);
    for (const int lane : Lanes{lanes}) {
      const u64 source = lane * stack_stride + from_start + from[item].offset;
      const u64 target = lane * stack_stride + to_start + to[item].offset;
      std::memcpy(stacks.data + target, stacks.data + source, bytes);
      if (holds_undefined) std::memcpy(&stacks.state[target], &stacks.state[source], bytes);
    }
  }
}

void Warp::call(const Routine& callee, LaneMask lanes) {
  if (frame->depth >=
      std::max(kAlwaysAllowedDepth, device.limits.stack_bytes / kSmallestFrameBytes)) {
    fail(FindingKind::StackOverflow, first_lane(lanes),
         text("Calls are nested ", frame->depth, " deep, which cannot fit in a stack of ",
              device.limits.stack_bytes, " bytes (cudaLimitStackSize)."));
  }
  Frame& entered = enter(callee, frame, lanes);
  copy_locals(lanes, current->arguments, frame->local_start, callee.parameters,
              entered.local_start);
  resume({callee.code.data(), &entered, lanes});
}

void Warp::return_from_call(LaneMask lanes) {
  Frame* const caller = frame->caller;
  if (!caller) return exit(lanes);
  copy_locals(lanes, frame->routine->results, frame->local_start, frame->call->results,
              caller->local_start);
  resume({frame->call + 1, caller, lanes});
  frame->occupants &= ~lanes;
  if (frame->occupants == 0) spare_frames_.push_back(frame);
}

}  // namespace sim
