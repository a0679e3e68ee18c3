// Integer arithmetic. The low bits of sums and products do not depend on width or sign, so those
// are computed in 64 bits for every type.
#include <algorithm>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"

namespace sim {
namespace {

enum Half : u32 { kLow, kHigh };
enum CarryUse : u32 { kCarryIn = 2, kCarryOut = 4, kSubtracts = 8, kMultiplies = 16 };

u64 high_product(Type type, u64 a, u64 b) {
  const u128 product =
      static_cast<u128>(number_in(a, type)) * static_cast<u128>(number_in(b, type));
  return static_cast<u64>(product >> type.bits());
}

/// The inputs end with the carry flag; the results are the sum and the new flag.
void add_with_carry(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const u32 use = instruction.variant;
  const u64 width = low_bits(instruction.type.bits());
  for (const int lane : Lanes{lanes}) {
    const auto in = [&](int index) { return warp.row(instruction.in[index])[lane]; };
    u64 a = in(0), b = in(1);
    if (use & kMultiplies) {
      a = use & kHigh ? high_product(instruction.type, a, b) : a * b;
      b = in(2);
    }
    // Subtraction adds the complement, so its flag means "no borrow". nvcc's own division of
    // 128-bit numbers relies on that when it follows sub.cc with addc.
    if (use & kSubtracts) b = ~b;
    const u64 carry =
        use & kCarryIn ? warp.row(instruction.in.back())[lane] & 1 : (use & kSubtracts) != 0;
    const u128 sum = u128{a & width} + (b & width) + carry;
    warp.result(instruction.out[0])[lane] = static_cast<u64>(sum);
    if (use & kCarryOut) warp.result(instruction.out[1])[lane] = sum >> instruction.type.bits() & 1;
  }
}

void decode_carry_chain(Decoder& d, u32 use) {
  const Type type = take_integer_type(d);
  if (d.take("cc")) use |= kCarryOut;
  if (use & kMultiplies) use |= d.take_one({"lo", "hi"});
  d.output();
  for (int count = use & kMultiplies ? 3 : 2; count > 0; --count) d.input(type);
  if (use & kCarryIn) d.instruction.in.push_back(kCarrySlot);
  if (use & kCarryOut) d.instruction.out.push_back(kCarrySlot);
  d.instruction.variant = use;
  d.instruction.run = add_with_carry;
}

/// For the s16x2 and u16x2 forms.
template <class Function>
bool decode_packed(Decoder& d, Function) {
  const auto packing = d.take_any({"u16x2", "s16x2"});
  if (!packing) return false;
  d.instruction.source_type = {*packing == 0 ? Type::Kind::Unsigned : Type::Kind::Signed, 2};
  d.instruction.type = {Type::Kind::Bits, 4, true};
  d.instruction.saturate = d.take("relu");
  lanewise(d, [](const Instruction& self, u32 a, u32 b) {
    const auto half = [&](u32 shift) {
      const i128 value = Function{}(number_in(a >> shift, self.source_type),
                                    number_in(b >> shift, self.source_type));
      return static_cast<u32>(self.saturate && value < 0 ? 0 : value & 0xffff) << shift;
    };
    return half(0) | half(16);
  });
  count_as_packed(d.instruction);
  return true;
}

void decode_add(Decoder& d) {
  if (decode_packed(d, [](i128 a, i128 b) { return a + b; })) return;
  if (d.take("cc")) return decode_carry_chain(d, kCarryOut);
  take_integer_type(d);
  if (!d.take("sat")) return lanewise(d, [](u64 a, u64 b) { return a + b; });
  lanewise(d,
           [](const Instruction& self, i32 a, i32 b) { return clamp_to(i64{a} + b, self.type); });
}

void decode_sub(Decoder& d) {
  if (d.take("cc")) return decode_carry_chain(d, kCarryOut | kSubtracts);
  take_integer_type(d);
  if (!d.take("sat")) return lanewise(d, [](u64 a, u64 b) { return a - b; });
  lanewise(d,
           [](const Instruction& self, i32 a, i32 b) { return clamp_to(i64{a} - b, self.type); });
}

/// mul is mad with nothing to add.
template <bool kAdds>
void decode_multiply(Decoder& d) {
  if (kAdds && d.take("cc")) return decode_carry_chain(d, kCarryOut | kMultiplies);
  const Type type = take_integer_type(d);
  Instruction& instruction = d.instruction;
  instruction.taint = Taint::ZeroAbsorbs;
  const u32 part = d.take_one({"lo", "hi", "wide"});
  if (part == kLow && type.bytes <= sizeof(u32)) {
    // Vector units multiply 32 bits at a time.
    instruction.run = lanewise_handler([](u32 a, u32 b, u32 c) { return a * b + c; });
  } else if (part == kLow) {
    instruction.run = lanewise_handler([](u64 a, u64 b, u64 c) { return a * b + c; });
  } else if (part == kHigh) {
    instruction.variant = kHigh;
    instruction.saturate = kAdds && d.take("sat");
    instruction.run = lanewise_handler([](const Instruction& self, u64 a, u64 b, u64 c) {
      const u64 high = high_product(self.type, a, b);
      return self.saturate
                 ? clamp_to(number_in(high, self.type) + number_in(c, self.type), self.type)
                 : high + c;
    });
    // Division by a constant compiles to this.
    if (type.bytes == sizeof(u32) && !instruction.saturate) {
      instruction.run =
          type.is_signed()
              ? lanewise_handler(
                    [](i32 a, i32 b, u64 c) { return (to_bits(i64{a} * b) >> 32) + c; })
              : lanewise_handler([](u32 a, u32 b, u64 c) { return (u64{a} * b >> 32) + c; });
    }
  } else {
    with_integer(type, [&]<class T>(T) {
      instruction.run =
          lanewise_handler([](T a, T b, u64 c) { return to_bits(a) * to_bits(b) + c; });
    });
  }
  d.output();
  d.input(type);
  d.input(type);
  kAdds ? d.input(type) : d.add_constant_input(0);
}

u64 product24(const Instruction& self, u32 a, u32 b) {
  const Type narrow{self.type.kind, 3};
  return extend(a, narrow) * extend(b, narrow) >> (self.variant == kHigh ? 16 : 0);
}

void decode_mul24(Decoder& d) {
  take_integer_type(d);
  d.instruction.variant = d.take_one({"lo", "hi"});
  lanewise(d, [](const Instruction& self, u32 a, u32 b) { return product24(self, a, b); });
}

void decode_mad24(Decoder& d) {
  take_integer_type(d);
  d.instruction.variant = d.take_one({"lo", "hi"});
  lanewise(d,
           [](const Instruction& self, u32 a, u32 b, u32 c) { return product24(self, a, b) + c; });
}

// The manual leaves division by zero to the machine. All ones is what GPUs give.
template <bool kRemainder>
void decode_divide(Decoder& d) {
  with_integer(d.take_type(), [&]<class T>(T) {
    lanewise(d, [](T a, T b) {
      if (b == 0) return ~u64{0};
      if (std::is_signed_v<T> && b == static_cast<T>(-1)) return kRemainder ? 0 : -to_bits(a);
      return to_bits(kRemainder ? a % b : a / b);
    });
  });
}

template <bool kMaximum>
void decode_extreme(Decoder& d) {
  if (decode_packed(d, [](i128 a, i128 b) { return kMaximum ? std::max(a, b) : std::min(a, b); }))
    return;
  const Type type = d.take_type();
  if (d.take("relu")) {
    return lanewise(
        d, [](i32 a, i32 b) { return std::max(0, kMaximum ? std::max(a, b) : std::min(a, b)); });
  }
  with_integer(type, [&]<class T>(T) {
    lanewise(d, [](T a, T b) { return kMaximum ? std::max(a, b) : std::min(a, b); });
  });
}

void decode_abs(Decoder& d) {
  with_integer(take_integer_type(d), [&]<class T>(T) {
    lanewise(d, [](T a) { return std::cmp_less(a, 0) ? -to_bits(a) : to_bits(a); });
  });
}

void decode_sad(Decoder& d) {
  take_integer_type(d);
  lanewise(d, [](const Instruction& self, u64 a, u64 b, u64 c) {
    return c + (number_in(a, self.type) < number_in(b, self.type) ? b - a : a - b);
  });
}

/// dp4a and dp2a: `kTerms` pieces of the first input times as many bytes of the second.
template <u32 kTerms>
void decode_dot_product(Decoder& d) {
  if (kTerms == 2) d.instruction.variant = d.take_one({"lo", "hi"});
  take_integer_type(d);
  d.instruction.source_type = take_integer_type(d);
  lanewise(d, [](const Instruction& self, u32 a, u32 b, u64 sum) {
    const Type piece{self.type.kind, 4 / kTerms}, byte{self.source_type.kind, 1};
    for (u32 term = 0; term < kTerms; ++term) {
      sum += extend(a >> term * piece.bits(), piece) *
             extend(b >> (term + 2 * self.variant) * 8, byte);
    }
    return sum;
  });
  count_as_packed(d.instruction);
}

}  // namespace

void add_integer_opcodes(Opcodes& opcodes) {
  opcodes.integer.insert({
      {"add", decode_add},
      {"sub", decode_sub},
      {"addc", [](Decoder& d) { decode_carry_chain(d, kCarryIn); }},
      {"subc", [](Decoder& d) { decode_carry_chain(d, kCarryIn | kSubtracts); }},
      {"madc", [](Decoder& d) { decode_carry_chain(d, kCarryIn | kMultiplies); }},
      {"mul", decode_multiply<false>},
      {"mad", decode_multiply<true>},
      {"mul24", decode_mul24},
      {"mad24", decode_mad24},
      {"div", decode_divide<false>},
      {"rem", decode_divide<true>},
      {"min", decode_extreme<false>},
      {"max", decode_extreme<true>},
      {"abs", decode_abs},
      {"neg",
       [](Decoder& d) {
         take_integer_type(d);
         lanewise(d, [](u64 a) { return -a; });
       }},
      {"sad", decode_sad},
      {"dp4a", decode_dot_product<4>},
      {"dp2a", decode_dot_product<2>},
  });
}

}  // namespace sim
