#include "sim/machine/undefined.hpp"

#include "ptx/text.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

constexpr const char* kWaitCure =
    "The block has copies in flight, whose bytes are undefined until they have been waited for. "
    "Check which groups the wait covers, and put a barrier after it.";

/// The lanes in which a defined input decides the result by itself.
LaneMask decided_by(const Warp& warp, const Instruction& instruction, Slot input) {
  LaneMask deciding = 0;
  if (instruction.taint == Taint::TrueAbsorbs) deciding = warp.predicate(input);
  if (instruction.taint == Taint::FalseAbsorbs) deciding = ~warp.predicate(input);
  if (instruction.taint == Taint::ZeroAbsorbs) {
    const u64 width = low_bits(instruction.type.bits());
    for (int lane = 0; lane < kWarpSize; ++lane) {
      if ((warp.row(input)[lane] & width) == 0) deciding |= lane_bit(lane);
    }
  }
  return deciding & ~warp.frame->undefined_lanes(input);
}

LaneMask undefined_result(const Warp& warp, const Instruction& instruction, LaneMask any) {
  const std::vector<Slot>& in = instruction.in;
  const auto undefined = [&](std::size_t index) { return warp.frame->undefined_lanes(in[index]); };
  switch (instruction.taint) {
    case Taint::AllInputs:
      for (std::size_t index = 0; index < in.size(); ++index) {
        if (!is_constant(in[index])) any &= undefined(index);
      }
      return any;
    case Taint::ZeroAbsorbs:
    case Taint::TrueAbsorbs:
    case Taint::FalseAbsorbs: {
      const LaneMask decided =
          decided_by(warp, instruction, in[0]) | decided_by(warp, instruction, in[1]);
      return (any & ~decided) | (in.size() > 2 ? undefined(2) : 0);
    }
    case Taint::Selected: {
      const LaneMask first = warp.predicate(in[2]);
      return (undefined(0) & first) | (undefined(1) & ~first) | undefined(2);
    }
    default:
      return any;
  }
}

}  // namespace

void propagate_undefined(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (instruction.taint == Taint::ByHandler) return;
  Frame& frame = *warp.frame;
  LaneMask undefined = 0;
  const Instruction* origin = nullptr;
  for (const Slot input : instruction.in) {
    if (const LaneMask more = frame.undefined_lanes(input) & lanes) {
      undefined |= more;
      origin = frame.origins[input];
    }
  }
  if (undefined != 0) {
    undefined = instruction.in_library ? 0 : undefined_result(warp, instruction, undefined);
  }
  for (const Slot output : instruction.out) frame.set_undefined(output, lanes, undefined, origin);
}

void report_undefined(Warp& warp, const Instruction& origin, int lane, const char* use) {
  Report& report = warp.device.report;
  const bool is_shuffle = origin.collective && origin.memory.bytes == 0;
  const FindingKind kind = is_shuffle ? FindingKind::BadWarpMask : FindingKind::UninitializedRead;
  if (warp.current->in_library || !report.is_new(kind, origin.site, warp.site())) return;

  const char* source = "This line reads memory that holds no defined value.";
  if (origin.memory.space == Space::Shared) {
    source = "This line reads shared memory that holds no defined value.";
  } else if (origin.memory.space == Space::Global) {
    source = "This line reads global memory that was never written.";
  } else if (is_shuffle) {
    source = "This shuffle reads from a lane that does not take part in it.";
  }
  const bool may_be_in_flight =
      origin.memory.space != Space::Global && !is_shuffle && warp.block.unawaited_copies > 0;
  Witness where = warp.witness(lane);
  where.site = origin.site;
  report.add({kind, text(source, " The value ", use, " at ", report.describe(warp.site()), "."),
              where, warp.witness(lane), may_be_in_flight ? kWaitCure : ""});
}

}  // namespace sim
