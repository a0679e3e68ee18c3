// Moves between registers, and conversions of addresses.
#include <algorithm>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

/// Joins the inputs into one value of the instruction's type, and splits that among the results.
void repack(Warp& warp, const Instruction& self, LaneMask lanes) {
  const auto in_bits = static_cast<u32>(self.type.bits() / self.in.size());
  const auto out_bits = static_cast<u32>(self.type.bits() / self.out.size());
  for (const int lane : Lanes{lanes}) {
    u128 value = 0;
    for (std::size_t index = 0; index < self.in.size(); ++index) {
      value |= u128{warp.row(self.in[index])[lane] & low_bits(in_bits)} << index * in_bits;
    }
    for (std::size_t index = 0; index < self.out.size(); ++index) {
      warp.result(self.out[index])[lane] = static_cast<u64>(value >> index * out_bits);
    }
  }
}

void decode_mov(Decoder& d) {
  const Type type = d.take_type();
  const std::size_t pieces = d.outputs() * d.inputs(type);
  if (pieces > 1) {
    d.instruction.taint = Taint::AllInputs;
    d.instruction.run = repack;
  } else if (type.is_predicate()) {
    d.instruction.run = copy_predicate<false>;
  } else {
    d.instruction.run = lanewise_handler([](u64 a) { return a; });
  }
}

/// The block that a shared address belongs to, if that is another one of the cluster.
const Block* other_block(const Warp& warp, const Instruction& self, u64 address, bool generic) {
  if (!warp.block.in_cluster || static_cast<Space>(self.variant) != Space::Shared) return nullptr;
  const Block* owner = ClusterAddress::owner(warp, address, generic);
  return owner == &warp.block && generic ? nullptr : owner;
}

void to_generic(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const i64 offset = static_cast<i32>(warp.row(self.in[0])[lane]);
    const Block* other = other_block(warp, self, offset, false);
    warp.result(self.out[0])[lane] =
        other ? Window::start(Space::Shared, other->serial) + (offset & Window::kOffsetMask)
              : Window::start(static_cast<Space>(self.variant), warp, lane) + offset;
  }
}

void from_generic(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const u64 address = warp.row(self.in[0])[lane];
    const Block* other = other_block(warp, self, address, true);
    warp.result(self.out[0])[lane] =
        other ? ClusterAddress::of(other->rank, address)
              : address - Window::start(static_cast<Space>(self.variant), warp, lane);
  }
}

void decode_cvta(Decoder& d) {
  const bool to_space = d.take("to");
  const Space space = d.take_space();
  d.take_type();
  // Global and constant addresses are generic ones already.
  lanewise(d, [](u64 address) { return address; });
  if (space == Space::Global || space == Space::Constant) return;
  d.instruction.variant = static_cast<u32>(space);
  d.instruction.run = to_space ? from_generic : to_generic;
}

template <bool kWholeCluster>
void test_space(Warp& warp, const Instruction& self, LaneMask lanes) {
  LaneMask result = 0;
  for (const int lane : Lanes{lanes}) {
    const u64 address = warp.row(self.in[0])[lane];
    Space space = Window::space_of(address);
    const Region* region = space == Space::Global ? warp.device.memory.find(address) : nullptr;
    if (region && region->kind == Region::Kind::Constant) space = Space::Constant;
    if (!kWholeCluster && other_block(warp, self, address, true)) continue;
    if (space == static_cast<Space>(self.variant)) result |= lane_bit(lane);
  }
  warp.frame->set_predicate(self.out[0], lanes, result);
}

void decode_isspacep(Decoder& d) {
  const bool whole_cluster = d.take("shared::cluster");
  d.instruction.variant = static_cast<u32>(whole_cluster ? Space::Shared : d.take_space());
  d.output();
  d.input(kB64);
  d.instruction.run = whole_cluster ? test_space<true> : test_space<false>;
}

}  // namespace

void add_move_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({{"mov", decode_mov}, {"cvta", decode_cvta}, {"isspacep", decode_isspacep}});
}

}  // namespace sim
