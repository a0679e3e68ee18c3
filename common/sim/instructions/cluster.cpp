// The barrier of a cluster, and addresses in its other blocks.
#include "sim/instructions/cluster.hpp"

#include <algorithm>

#include "sim/instructions/families.hpp"
#include "sim/machine/cluster.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

// A rank outside the cluster gives an address that fails only if it is used.
constexpr u32 kBeyondAnyCluster = 64;

bool is_generic(const Instruction& self) {
  return static_cast<Space>(self.variant) == Space::Generic;
}

void map_address(Warp& warp, const Instruction& self, LaneMask lanes) {
  const Block& block = warp.block;
  for (const int lane : Lanes{lanes}) {
    const u64 offset = warp.row(self.in[0])[lane] & Window::kOffsetMask;
    const u32 rank = std::min(static_cast<u32>(warp.row(self.in[1])[lane]), kBeyondAnyCluster);
    warp.result(self.out[0])[lane] =
        is_generic(self) ? Window::start(Space::Shared, block.serial - block.rank + rank) + offset
        : rank == block.rank ? offset
                             : ClusterAddress::of(rank, offset);
  }
}

void find_rank(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const Block* owner = ClusterAddress::owner(warp, warp.row(self.in[0])[lane], is_generic(self));
    if (!owner)
      warp.fail(FindingKind::OutOfBounds, lane,
                "This address is not in the cluster's shared memory.");
    warp.result(self.out[0])[lane] = owner->rank;
  }
}

void bind_address(Decoder& d, Handler handler) {
  d.instruction.variant = static_cast<u32>(d.take_space());
  const Type type = d.take_type();
  d.output();
  d.input(type);
  d.instruction.run = handler;
}

void decode_mapa(Decoder& d) {
  bind_address(d, map_address);
  d.input(kB32);
}

}  // namespace

void decode_cluster_barrier(Decoder& d) {
  Instruction& instruction = d.instruction;
  d.take("aligned");
  d.take_any({"release", "acquire"});
  instruction.variant = !d.take("relaxed");
  if (d.take_one({"arrive", "wait"}) == 0) {
    instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
      warp.block.cluster.arrive(warp, lanes, self.variant != 0);
    };
    return;
  }
  instruction.flow = Flow::Waits;
  instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    warp.block.cluster.wait(warp, self, lanes);
  };
}

void add_cluster_opcodes(Opcodes& opcodes) {
  opcodes.any.insert(
      {{"mapa", decode_mapa}, {"getctarank", [](Decoder& d) { bind_address(d, find_rank); }}});
}

}  // namespace sim
