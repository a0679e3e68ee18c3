// Comparison and selection.
#include <functional>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/program/comparison.hpp"
#include "sim/program/float_formats.hpp"

namespace sim {
namespace {

enum Combination : u32 { kAlone, kAnd, kOr, kXor };

/// Compares the element at bit `shift` of any type, then applies the third input.
bool compare(const Instruction& self, u64 a, u64 b, bool third, u32 shift, bool invert = false) {
  const Type type = self.source_type.element();
  const auto value = [&](u64 bits) {
    bits = bits >> shift & low_bits(type.bits());
    return decode_float(self.flush_subnormals ? flush_subnormal(bits, type) : bits, type);
  };
  const bool result =
      invert != (type.is_integer() ? holds(self.variant, number_in(a, type), number_in(b, type))
                                   : holds(self.variant, value(a), value(b)));
  const std::array combined{result, result && third, result || third, result != third};
  return combined[self.variant >> kCombinationShift];
}

void take_comparison(Decoder& d) {
  // In the order of the outcome bits; then the unsigned spellings.
  const u32 choice = d.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                 "leu", "gtu", "neu", "geu", "lo", "ls", "hi", "hs"});
  constexpr std::array<u32, 4> kUnsigned{kLess, kLess | kEqual, kGreater, kGreater | kEqual};
  const auto combination = d.take_any({"and", "or", "xor"});
  Instruction& instruction = d.instruction;
  instruction.variant = (choice < 14 ? choice + 1 : kUnsigned[choice - 14]) |
                        (combination ? *combination + 1 : kAlone) << kCombinationShift;
  instruction.flush_subnormals = d.take("ftz");
  instruction.source_type = d.take_type();
  if (instruction.source_type.bytes > 8) unsupported("this type is not implemented");
  if (choice >= 14) instruction.source_type.kind = Type::Kind::Unsigned;
}

void bind_compared(Decoder& d) {
  d.input(d.instruction.source_type);
  d.input(d.instruction.source_type);
  d.instruction.variant >> kCombinationShift == kAlone ? d.add_constant_input(0)
                                                       : d.input(kPredicate);
}

/// The second result is the upper half's comparison for pairs, and otherwise the opposite one.
void set_predicates(Warp& warp, const Instruction& self, LaneMask lanes) {
  std::array<LaneMask, 2> results{};
  const bool pair = self.source_type.pair;
  for (const int lane : Lanes{lanes}) {
    const u64 a = warp.row(self.in[0])[lane], b = warp.row(self.in[1])[lane];
    const bool third = has_lane(warp.predicate(self.in[2]), lane);
    results[0] |= LaneMask{compare(self, a, b, third, 0)} << lane;
    results[1] |= LaneMask{compare(self, a, b, third, pair ? 16 : 0, !pair)} << lane;
  }
  for (std::size_t index = 0; index < self.out.size(); ++index) {
    warp.frame->set_predicate(self.out[index], lanes, results[index]);
  }
}

/// Keeps the order of a type's values. Integers stay 64 bits wide, as the lanes of a row are.
template <class T>
auto widened(u64 bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return from_bits<T>(bits);
  } else {
    constexpr u64 kSign = std::is_signed_v<T> ? 0 : u64{1} << 63;
    return static_cast<i64>(bits << (64 - 8 * sizeof(T)) ^ kSign);
  }
}

/// The usual setp, with one result and no third input.
template <class T>
void compare_plainly(Warp& warp, const Instruction& self, LaneMask lanes) {
  const auto where = [&](Slot left, Slot right, auto relation) {
    const Row &a = warp.row(left), &b = warp.row(right);
    return lanes_where(
        [&](std::size_t lane) { return relation(widened<T>(a[lane]), widened<T>(b[lane])); });
  };
  // One relation is enough for either it or its opposite.
  constexpr u32 kPossible = kLess | kEqual | kGreater | (std::is_integral_v<T> ? 0U : kUnordered);
  const u32 accepted = self.variant & kPossible;
  const bool is_opposite =
      std::is_integral_v<T> ? !std::has_single_bit(accepted) : (accepted & kUnordered) != 0;
  const u32 sought = is_opposite ? kPossible & ~accepted : accepted;
  LaneMask found = 0;
  if (sought & kLess) found |= where(self.in[0], self.in[1], std::less{});
  if (sought & kEqual) found |= where(self.in[0], self.in[1], std::equal_to{});
  if (sought & kGreater) found |= where(self.in[1], self.in[0], std::less{});
  warp.frame->set_predicate(self.out[0], lanes, is_opposite ? ~found : found);
}

void decode_setp(Decoder& d) {
  take_comparison(d);
  Instruction& instruction = d.instruction;
  if (d.outputs() > 2) unsupported("it has more results than expected");
  bind_compared(d);
  instruction.run = set_predicates;
  if (instruction.out.size() > 1 || instruction.flush_subnormals ||
      instruction.variant >> kCombinationShift != kAlone)
    return;

  const auto use_plain = [&]<class T>(T) { instruction.run = compare_plainly<T>; };
  if (instruction.source_type == kF32) use_plain(float{});
  if (instruction.source_type == kF64) use_plain(double{});
  if (instruction.source_type.is_integer()) with_integer(instruction.source_type, use_plain);
}

void decode_set(Decoder& d) {
  d.take_type();
  take_comparison(d);
  d.output();
  bind_compared(d);
  d.instruction.run = lanewise_handler([](const Instruction& self, u64 a, u64 b, bool third) {
    const u64 truth = self.type.is_integer() ? ~u64{0} : encode_float(1, self.type.element());
    const u64 low = compare(self, a, b, third, 0) ? truth : 0;
    if (!self.source_type.pair) return low;
    return (low & 0xffff) | (compare(self, a, b, third, 16) ? truth << 16 : 0);
  });
}

void bind_choices(Decoder& d, Type type, Type selector) {
  d.output();
  d.input(type);
  d.input(type);
  d.input(selector);
}

void decode_selp(Decoder& d) {
  bind_choices(d, d.take_type(), kPredicate);
  d.instruction.taint = Taint::Selected;
  d.instruction.run = lanewise_handler([](u64 a, u64 b, bool first) { return first ? a : b; });
}

void decode_slct(Decoder& d) {
  d.instruction.flush_subnormals = d.take("ftz");
  const Type type = d.take_type();
  d.instruction.source_type = d.take_type();
  bind_choices(d, type, d.instruction.source_type);
  d.instruction.variant = kGreater | kEqual;
  d.instruction.run = lanewise_handler([](const Instruction& self, u64 a, u64 b, u32 selector) {
    return compare(self, selector, 0, false, 0) ? a : b;
  });
}

}  // namespace

void add_compare_opcodes(Opcodes& opcodes) {
  opcodes.any.insert(
      {{"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}});
}

}  // namespace sim
