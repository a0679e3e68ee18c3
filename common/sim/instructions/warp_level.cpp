// Shuffles, votes, matches and reductions within a warp.
#include "sim/instructions/warp_level.hpp"

#include <algorithm>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/machine/collective.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

enum ShuffleMode : u32 { kUp, kDown, kButterfly, kIndex };
enum VoteMode : u32 { kAll, kAny, kUniform, kBallot };

template <ShuffleMode kMode>
void shuffle_by(Exchange& exchange) {
  std::array<int, kWarpSize> sources;
  LaneMask in_range = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto control = static_cast<int>(exchange.in[2][lane]);
    const int step = static_cast<int>(exchange.in[1][lane]) & (kWarpSize - 1);
    const int segment_bits = control >> 8 & (kWarpSize - 1);
    const int segment = lane & segment_bits;
    const int bound = segment | (control & (kWarpSize - 1) & ~segment_bits);
    const std::array choices{lane - step, lane + step, lane ^ step,
                             segment | (step & ~segment_bits)};
    const int source = std::get<kMode>(choices);
    const bool is_in_range = kMode == kUp ? source >= bound : source <= bound;
    sources[lane] = is_in_range ? source : lane;
    in_range |= static_cast<LaneMask>(kLaneBits[lane]) & -LaneMask{is_in_range};
  }
  exchange.flag = in_range & exchange.lanes;
  for (int lane = 0; lane < kWarpSize; ++lane) exchange.value[lane] = exchange.in[0][sources[lane]];
  const LaneMask unusable = ~exchange.lanes | exchange.undefined_in;
  for (const int lane : Lanes{unusable == 0 ? 0 : exchange.lanes}) {
    if (!has_lane(exchange.lanes, sources[lane])) exchange.value[lane] = 0;
    if (has_lane(unusable, sources[lane])) exchange.undefined |= lane_bit(lane);
  }
}

void shuffle(Warp&, const Instruction& self, Exchange& exchange) {
  constexpr std::array kByMode{shuffle_by<kUp>, shuffle_by<kDown>, shuffle_by<kButterfly>,
                               shuffle_by<kIndex>};
  kByMode.at(self.variant)(exchange);
}

/// The lanes whose first input equals `value`, in the instruction's width.
LaneMask lanes_with(const Exchange& exchange, u64 value, Type type) {
  const u64 width = low_bits(type.bits());
  return exchange.lanes & lanes_where([&](std::size_t lane) {
           return ((exchange.in[0][lane] ^ value) & width) == 0;
         });
}

void vote(Warp&, const Instruction& self, Exchange& exchange) {
  const LaneMask ayes = lanes_with(exchange, 1, kB32);
  const std::array outcomes{ayes == exchange.lanes, ayes != 0, ayes == 0 || ayes == exchange.lanes,
                            false};
  exchange.flag = outcomes[self.variant] ? kAllLanes : 0;
  exchange.value.fill(ayes);
}

void match(Warp&, const Instruction& self, Exchange& exchange) {
  for (const int lane : Lanes{exchange.lanes}) {
    const LaneMask same = lanes_with(exchange, exchange.in[0][lane], self.type);
    if (same == exchange.lanes) exchange.flag = kAllLanes;
    exchange.value[lane] = self.variant == kAny || same == exchange.lanes ? same : 0;
  }
}

void reduce(Warp&, const Instruction& self, Exchange& exchange) {
  const auto value = [&](int lane) {
    return static_cast<i64>(extend(exchange.in[0][lane], self.type));
  };
  i64 total = value(first_lane(exchange.lanes));
  for (const int lane : Lanes{exchange.lanes & (exchange.lanes - 1)}) {
    const i64 next = value(lane);
    const std::array results{total + next, std::min(total, next), std::max(total, next),
                             total & next, total | next,          total ^ next};
    total = results[self.variant];
  }
  exchange.value.fill(total);
  if (exchange.undefined_in != 0) exchange.undefined = exchange.lanes;
}

void elect(Warp&, const Instruction&, Exchange& exchange) {
  exchange.value.fill(first_lane(exchange.lanes));
  exchange.flag = lane_bit(first_lane(exchange.lanes));
}

void synchronize(Warp& warp, const Instruction&, Exchange& exchange) {
  warp.device.observers.tell(&Observer::lanes_met, warp, exchange.lanes);
}

/// Binds the results, `operands` inputs and the member mask.
template <auto kCompute>
void bind_collective(Decoder& d, bool has_results, int operands) {
  static constexpr Collective kCollective{kCompute};
  Instruction& instruction = d.instruction;
  d.take_one({"sync"});
  if (has_results && d.outputs() > 2) unsupported("it has more results than expected");
  for (int index = 0; index < operands; ++index) d.input(instruction.source_type);
  d.input(kB32);
  instruction.collective = &kCollective;
  instruction.flow = Flow::Waits;
  instruction.run = arrive_at_collective;
}

void decode_shfl(Decoder& d) {
  d.instruction.variant = d.take_one({"up", "down", "bfly", "idx"});
  take_integer_type(d);
  bind_collective<shuffle>(d, true, 3);
}

void decode_vote(Decoder& d) {
  d.instruction.variant = d.take_one({"all", "any", "uni", "ballot"});
  d.take_type();
  d.instruction.source_type = kPredicate;
  bind_collective<vote>(d, true, 1);
}

void decode_match(Decoder& d) {
  d.instruction.variant = d.take_one({"all", "any"});
  take_integer_type(d);
  bind_collective<match>(d, true, 1);
}

void decode_redux(Decoder& d) {
  d.instruction.variant = d.take_one({"add", "min", "max", "and", "or", "xor"});
  if (take_integer_type(d).bytes != 4) unsupported("this type is not implemented");
  bind_collective<reduce>(d, true, 1);
}

void decode_activemask(Decoder& d) {
  d.take_type();
  d.output();
  d.instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    for (const int lane : Lanes{lanes}) warp.result(self.out[0])[lane] = lanes;
  };
}

}  // namespace

void decode_syncwarp(Decoder& d) { bind_collective<synchronize>(d, false, 0); }

void add_warp_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({
      {"shfl", decode_shfl},
      {"vote", decode_vote},
      {"match", decode_match},
      {"redux", decode_redux},
      {"elect", [](Decoder& d) { bind_collective<elect>(d, true, 0); }},
      {"activemask", decode_activemask},
  });
}

}  // namespace sim
