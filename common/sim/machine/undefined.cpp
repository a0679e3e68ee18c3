#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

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

}  // namespace sim
