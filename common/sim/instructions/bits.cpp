// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"

namespace sim {
namespace {

template <class Operation>
void combine_predicates(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.frame->set_predicate(
      instruction.out[0], lanes,
      Operation{}(warp.predicate(instruction.in[0]), warp.predicate(instruction.in[1])));
}

template <class Operation, Taint kForPredicates, Taint kForBits>
void decode_logic(Decoder& d) {
  const bool on_predicates = d.take_type().is_predicate();
  d.instruction.taint = on_predicates ? kForPredicates : kForBits;
  if (!on_predicates) return lanewise(d, [](u64 a, u64 b) { return Operation{}(a, b); });
  d.output();
  d.input(kPredicate);
  d.input(kPredicate);
  d.instruction.run = combine_predicates<Operation>;
}

void decode_not(Decoder& d) {
  if (!d.take_type().is_predicate()) return lanewise(d, [](u64 a) { return ~a; });
  d.output();
  d.input(kPredicate);
  d.instruction.run = copy_predicate<true>;
}

void decode_lop3(Decoder& d) {
  take_integer_type(d);
  d.instruction.taint = Taint::AllInputs;
  lanewise(d, [](u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row) {
      if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
  });
}

void decode_shl(Decoder& d) {
  take_integer_type(d);
  lanewise(d, [](u64 a, u64 count) { return a << count % 64 & -u64{(count & 0xffffffc0) == 0}; });
}

void decode_shr(Decoder& d) {
  with_integer(d.take_type(), [&]<class T>(T) {
    lanewise(d, [](u64 bits, u64 count) {
      // A negative number shifts in ones, as its complement shifts in zeros.
      constexpr u64 kSign = u64{1} << (8 * sizeof(T) - 1);
      const u64 flipped = std::is_signed_v<T> ? -u64{(bits & kSign) != 0} : 0;
      const u64 magnitude = (bits ^ flipped) & low_bits(8 * sizeof(T));
      return (magnitude >> count % 64 & -u64{(count & 0xffffffc0) == 0}) ^ flipped;
    });
  });
}

/// A bit count under the .clamp (variant 0) or .wrap (variant 1) rule.
u32 limited(const Instruction& self, u32 count) {
  return self.variant == 0 ? std::min(count, 32U) : count % 32;
}

void take_limit(Decoder& d) {
  take_integer_type(d);
  d.instruction.variant = d.take_one({"clamp", "wrap"});
}

void decode_shf(Decoder& d) {
  take_limit(d);
  d.instruction.taint = Taint::AllInputs;
  if (d.take_one({"l", "r"}) == 0) {
    lanewise(d, [](const Instruction& self, u32 low, u32 high, u32 count) {
      return (u64{high} << 32 | low) << limited(self, count) >> 32;
    });
  } else {
    lanewise(d, [](const Instruction& self, u32 low, u32 high, u32 count) {
      return (u64{high} << 32 | low) >> limited(self, count);
    });
  }
}

void decode_bmsk(Decoder& d) {
  take_limit(d);
  lanewise(d, [](const Instruction& self, u32 start, u32 width) {
    return low_bits(limited(self, width)) << limited(self, start);
  });
}

void decode_szext(Decoder& d) {
  take_limit(d);
  lanewise(d, [](const Instruction& self, u32 a, u32 width) {
    const u64 kept = low_bits(limited(self, width));
    const bool negative = self.type.is_signed() && (a & (kept ^ kept >> 1)) != 0;
    return negative ? a | ~kept : a & kept;
  });
}

template <class Function>
void decode_on_bits(Decoder& d, Function function) {
  take_integer_type(d);
  lanewise(d, function);
}

u64 reversed(u64 bits, u32 width) {
  u64 result = 0;
  for (u32 bit = 0; bit < width; ++bit) result = result << 1 | (bits >> bit & 1);
  return result;
}

void decode_bfind(Decoder& d) {
  d.instruction.variant = d.take("shiftamt");
  decode_on_bits(d, [](const Instruction& self, u64 a) {
    const u64 significant =
        number_in(a, self.type) < 0 ? ~extend(a, self.type) : extend(a, self.type);
    const auto width = static_cast<u32>(std::bit_width(significant));
    return width == 0 ? ~0U : self.variant != 0 ? self.type.bits() - width : width - 1;
  });
}

void decode_bfe(Decoder& d) {
  decode_on_bits(d, [](const Instruction& self, u64 a, u8 start, u8 length) {
    const u32 bits = self.type.bits();
    const u64 kept = start < bits ? low_bits(std::min<u32>(length, bits - start)) : 0;
    const u64 field = a >> start % 64 & kept;
    const bool negative = self.type.is_signed() && length > 0 &&
                          (a >> std::min<u32>(start + length - 1, bits - 1) & 1) != 0;
    return negative ? field | ~kept : field;
  });
}

void decode_bfi(Decoder& d) {
  d.instruction.taint = Taint::AllInputs;
  decode_on_bits(d, [](u64 field, u64 into, u8 start, u8 length) {
    if (start >= 64) return into;
    const u64 replaced = low_bits(length) << start;
    return (into & ~replaced) | (field << start & replaced);
  });
}

void decode_fns(Decoder& d) {
  decode_on_bits(d, [](u32 mask, u32 base, i32 offset) {
    if (offset == 0) return base < 32 && has_lane(mask, static_cast<int>(base)) ? base : ~0U;
    i64 wanted = offset < 0 ? -i64{offset} : offset;
    for (u32 bit = base; bit < 32; bit += offset < 0 ? -1 : 1) {
      if ((mask >> bit & 1) && --wanted == 0) return bit;
    }
    return ~0U;
  });
}

void decode_prmt(Decoder& d) {
  const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  d.instruction.variant = mode ? *mode + 1 : 0;
  d.instruction.taint = Taint::AllInputs;
  decode_on_bits(d, [](const Instruction& self, u32 a, u32 b, u32 control) {
    const u64 bytes = u64{b} << 32 | a;
    const u32 pick = control % 4;
    u32 result = 0;
    for (u32 at = 0; at < 4; ++at) {
      const std::array selectors{
          control >> 4 * at & 15, pick + at,          (pick - at) % 8,      pick,
          std::max(at, pick),     std::min(at, pick), pick % 2 * 2 + at % 2};
      const u32 selector = selectors[self.variant];
      const u32 byte = bytes >> selector % 8 * 8 & 0xff;
      result |= (selector < 8 ? byte : byte / 0x80 * 0xff) << 8 * at;
    }
    return result;
  });
}

}  // namespace

void add_bit_opcodes(Opcodes& opcodes) {
  using Self = const Instruction&;
  opcodes.integer.insert({
      {"and", decode_logic<std::bit_and<>, Taint::FalseAbsorbs, Taint::ZeroAbsorbs>},
      {"or", decode_logic<std::bit_or<>, Taint::TrueAbsorbs, Taint::AnyInput>},
      {"xor", decode_logic<std::bit_xor<>, Taint::AnyInput, Taint::AnyInput>},
      {"not", decode_not},
      {"cnot",
       [](Decoder& d) {
         decode_on_bits(d, [](Self self, u64 a) { return u32{extend(a, self.type) == 0}; });
       }},
      {"lop3", decode_lop3},
      {"shl", decode_shl},
      {"shr", decode_shr},
      {"shf", decode_shf},
      {"bmsk", decode_bmsk},
      {"szext", decode_szext},
      {"popc",
       [](Decoder& d) {
         decode_on_bits(d, [](Self self, u64 a) { return std::popcount(extend(a, self.type)); });
       }},
      {"clz",
       [](Decoder& d) {
         decode_on_bits(d, [](Self self, u64 a) {
           return self.type.bits() - std::bit_width(extend(a, self.type));
         });
       }},
      {"brev",
       [](Decoder& d) {
         decode_on_bits(d, [](Self self, u64 a) { return reversed(a, self.type.bits()); });
       }},
      {"bfind", decode_bfind},
      {"bfe", decode_bfe},
      {"bfi", decode_bfi},
      {"fns", decode_fns},
      {"prmt", decode_prmt},
  });
}

}  // namespace sim
