// A warp's call stacks.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/warp.hpp"

namespace sim {
namespace {

constexpr u32 kFrameAlignment = 64;
constexpr u32 kMaxStackBytes = 1 << 20;
// Where ptxas's frames are not known, or it has made a loop of a recursion.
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
  entered.stack_bytes = (caller ? caller->stack_bytes : 0) + routine.stack_bytes;
  entered.occupants = lanes;
  if (entered.registers.size() < routine.slot_count) {
    entered.registers.resize(routine.slot_count);
    entered.undefined.resize(routine.slot_count);
    entered.origins.resize(routine.slot_count);
  }
  if (holds_undefined) std::ranges::fill(entered.undefined, 0);
  entered.marks.clear();
  // The kernel always has the first frame, where this stays 0.
  if (caller) entered.registers[kFrameBaseSlot].fill(entered.local_start);
  reserve_stack(entered.local_end());
  mark_unset(entered);
  return entered;
}

void Warp::mark_unset(Frame& entered) {
  const Routine& routine = *entered.routine;
  const bool is_checked = !device.checks_only_bounds;
  for (const Instruction& origin : routine.unset_registers) {
    entered.registers[origin.out[0]].fill(kStaleWord);
    if (!is_checked) continue;
    entered.set_undefined(origin.out[0], kAllLanes, kAllLanes, &origin);
    holds_undefined = true;
  }
  for (const int lane : Lanes{routine.frame_bytes == 0 ? 0 : entered.occupants}) {
    u8* const state = &stacks.state[lane * stack_stride + entered.local_start];
    std::memset(state, kDefined, routine.arrays_start);
    const u32 array_bytes = routine.frame_bytes - routine.arrays_start;
    std::memset(state + routine.arrays_start, is_checked ? 0 : kDefined, array_bytes);
    std::memset(local_bytes(lane, entered.local_start), kStaleByte, routine.frame_bytes);
  }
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

/// A driver makes the stack large enough only if ptxas can see the end of every chain of calls.
/// Otherwise the limit holds for the kernel's own frame too.
void Warp::check_stack(const Routine& callee, int lane) const {
  const Kernel& kernel = *block.grid.launch.kernel;
  const u64 limit = device.limits.stack_bytes;
  const u64 bytes = frame->stack_bytes + callee.stack_bytes;
  const auto is_running = [&] {
    const Frame* outer = frame;
    while (outer && outer->routine != &callee) outer = outer->caller;
    return outer != nullptr;
  };
  if (callee.stack_bytes != 0 && bytes > limit && (kernel.has_recursion || is_running())) {
    const u32 own = kernel.resources.stack_bytes;
    fail(FindingKind::StackOverflow, lane,
         text("Calls are nested ", frame->depth + 1, " deep, and take ", bytes,
              " bytes of a stack that has ", limit, ". Each call of ", readable_name(callee.name),
              " takes ", callee.stack_bytes, own == 0 ? "" : text(", and the kernel itself ", own),
              "."),
         "If the recursion is meant to go that deep, raise the limit before the launch with "
         "cudaDeviceSetLimit(cudaLimitStackSize, bytes), or turn it into a loop. If not, check its "
         "base case.");
  }
  if (frame->depth >= std::max(kAlwaysAllowedDepth, limit / kSmallestFrameBytes)) {
    fail(FindingKind::StackOverflow, lane,
         text("Calls are nested ", frame->depth, " deep, which cannot fit in a stack of ", limit,
              " bytes (cudaLimitStackSize)."));
  }
}

void Warp::call(const Routine& callee, LaneMask lanes) {
  check_stack(callee, first_lane(lanes));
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
