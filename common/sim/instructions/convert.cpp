// cvt, between all integer and floating-point types.
#include <algorithm>
#include <cmath>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/program/float_formats.hpp"

namespace sim {
namespace {

enum ConvertOption : u32 { kToWholeNumber = 1, kRelu = 2, kStayFinite = 4 };

double source_value(const Instruction& self, u64 bits) {
  const Type type = self.source_type.element();
  return decode_float(self.flush_subnormals && type == kF32 ? flush_subnormal(bits, type) : bits,
                      type);
}

u64 encode_result(const Instruction& self, double value) {
  const Type type = self.type.element();
  if (self.saturate) value = saturated(value);
  if ((self.variant & kRelu) && value <= 0) value = 0;
  const u64 bits = encode_float(value, type, self.rounding, (self.variant & kStayFinite) != 0);
  return self.flush_subnormals && type == kF32 ? flush_subnormal(bits, type) : bits;
}

u64 float_to_float(const Instruction& self, u64 bits) {
  const double value = source_value(self, bits);
  const Type from = self.source_type.element();
  if (std::isnan(value) && !self.saturate) {
    if (self.rounding == Rounding::NearestAway) return bits & ~low_bits(13);
    if (from == kF32 && self.flush_subnormals) bits = encode_float(value, from);
    if (from == kF64 || self.type == kF64) return convert_nan(bits, from, self.type);
  }
  if (from.kind == Type::Kind::Bf16 && self.type == kF32 && !self.flush_subnormals)
    return bits << 16;
  return encode_result(
      self, self.variant & kToWholeNumber ? round_to_integer(value, self.rounding) : value);
}

u64 float_to_integer(const Instruction& self, u64 bits) {
  const double value = round_to_integer(source_value(self, bits), self.rounding);
  if (std::isnan(value)) {
    const bool gives_zero = self.source_type != kF64 && self.type.bytes < 8;
    return gives_zero ? 0 : extend(u64{1} << (self.type.bits() - 1), self.type);
  }
  return clamp_to(static_cast<i128>(std::clamp(value, -0x1p65, 0x1p65)), self.type);
}

u64 integer_to_float(const Instruction& self, u64 bits) {
  // Both parts are exact as doubles, so only their sum rounds.
  const i128 number = number_in(bits, self.source_type);
  const double high = static_cast<double>(static_cast<i64>(number >> 32)) * 0x1p32;
  const auto low = static_cast<double>(static_cast<u32>(number));
  if (self.type != kF64) return encode_result(self, add_for_narrowing(high, low));

  double value = high + low;
  const i128 excess = static_cast<i128>(value) - number;
  const bool down =
      self.rounding == Rounding::Down || (self.rounding == Rounding::Zero && number > 0);
  if (self.rounding != Rounding::Nearest && (down ? excess > 0 : excess < 0)) {
    value = std::nextafter(value, down ? -0x1p65 : 0x1p65);
  }
  return encode_result(self, value);
}

/// Extends from the source's type, and then from the result's, which matters if that is narrower.
void convert_integers(Warp& warp, const Instruction& self, LaneMask lanes) {
  const auto extension = [](Type type) {
    const u64 width = low_bits(type.bits());
    const u64 sign = type.is_signed() ? width / 2 + 1 : 0;
    return [width, sign](u64 bits) { return ((bits & width) ^ sign) - sign; };
  };
  const auto from = extension(self.source_type), to = extension(self.type);
  const Row& in = warp.row(self.in[0]);
  set_lanes(warp.result(self.out[0]), lanes, [&](std::size_t lane) { return to(from(in[lane])); });
}

void choose_integer_conversion(Instruction& instruction) {
  if (instruction.saturate) {
    instruction.run = lanewise_handler([](const Instruction& self, u64 a) {
      return clamp_to(number_in(a, self.source_type), self.type);
    });
  } else {
    instruction.run = convert_integers;
  }
}

/// The conversions between floats, doubles and 32-bit integers that C++ casts compile to.
/// Null for the others.
Handler usual_conversion(const Instruction& instruction) {
  const Type to = instruction.type, from = instruction.source_type;
  if (instruction.saturate || instruction.flush_subnormals) return nullptr;
  if (from == kF32 && to == Type{Type::Kind::Signed, 4} && instruction.rounding == Rounding::Zero) {
    return lanewise_handler([](float a) {
      return static_cast<i32>(std::isnan(a) ? 0
                                            : std::min(std::max<double>(a, -0x1p31), 0x1p31 - 1));
    });
  }
  // The math library rounds to whole numbers all the time.
  if (from == kF32 && to == kF32 && instruction.variant == kToWholeNumber) {
    const auto whole = []<class Round>(Round) {
      return lanewise_handler(
          [](float a) { return std::isnan(a) ? from_bits<float>(low_bits(31)) : Round{}(a); });
    };
    const std::array by_rounding{whole([](float a) { return std::nearbyint(a); }),
                                 whole([](float a) { return std::trunc(a); }),
                                 whole([](float a) { return std::floor(a); }),
                                 whole([](float a) { return std::ceil(a); })};
    return by_rounding.at(static_cast<std::size_t>(instruction.rounding));
  }
  if (instruction.variant != 0 || instruction.rounding != Rounding::Nearest) return nullptr;
  // The host treats a NaN's payload as a GPU does.
  if (from == kF32 && to == kF64) return lanewise_handler([](float a) { return double{a}; });
  if (from == kF64 && to == kF32)
    return lanewise_handler([](double a) { return static_cast<float>(a); });
  if (from == Type{Type::Kind::Signed, 4} && to == kF64)
    return lanewise_handler([](i32 a) { return static_cast<double>(a); });
  return nullptr;
}

void choose_conversion(Instruction& instruction) {
  using Self = const Instruction&;
  const Type to = instruction.type, from = instruction.source_type;
  const bool plain = instruction.rounding == Rounding::Nearest && !instruction.saturate;
  if (const Handler usual = usual_conversion(instruction)) {
    instruction.run = usual;
  } else if (to.is_integer() && from.is_integer()) {
    choose_integer_conversion(instruction);
  } else if (to.is_integer()) {
    instruction.run = lanewise_handler([](Self self, u64 a) { return float_to_integer(self, a); });
  } else if (from.is_integer() && from.bytes > 1 && to == kF32 && plain) {
    with_integer(from, [&]<class T>(T) {
      instruction.run = lanewise_handler([](T a) { return static_cast<float>(a); });
    });
  } else if (from.is_integer()) {
    instruction.run = lanewise_handler([](Self self, u64 a) { return integer_to_float(self, a); });
  } else if (from.pair) {
    instruction.run = lanewise_handler([](Self self, u64 a) {
      const u32 width = self.source_type.bits() / 2;
      return float_to_float(self, a >> width) << self.type.bits() / 2 | float_to_float(self, a);
    });
  } else if (to.pair) {
    instruction.run = lanewise_handler([](Self self, u64 high, u64 low) {
      return float_to_float(self, high) << self.type.bits() / 2 | float_to_float(self, low);
    });
  } else {
    instruction.run = lanewise_handler([](Self self, u64 a) { return float_to_float(self, a); });
  }
}

/// cvt.pack: clamps two integers, and shifts them into a third from below.
void decode_pack(Decoder& d) {
  d.take_one({"sat"});
  const u32 format = d.take_one({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  d.instruction.variant = format;
  d.take_one({"s32"});
  d.take("b32");
  d.output();
  d.input(kB32);
  d.input(kB32);
  d.operands_left() > 0 ? d.input(kB32) : d.add_constant_input(0);
  d.instruction.run = lanewise_handler([](const Instruction& self, i32 a, i32 b, u64 rest) {
    const u32 bits = 2U << self.variant / 2;
    const i32 lowest = self.variant % 2 != 0 ? -(1 << (bits - 1)) : 0;
    const auto field = [&](i32 value) {
      return std::clamp(value, lowest, lowest + (1 << bits) - 1) & low_bits(bits);
    };
    return (rest << bits | field(a)) << bits | field(b);
  });
}

void decode_cvt(Decoder& d) {
  if (d.take("pack")) return decode_pack(d);
  Instruction& instruction = d.instruction;
  d.take_float_modes();
  if (const auto rounding = d.take_any({"rni", "rzi", "rmi", "rpi"})) {
    instruction.rounding = static_cast<Rounding>(*rounding);
    instruction.variant |= kToWholeNumber;
  }
  if (d.take("rna")) instruction.rounding = Rounding::NearestAway;
  if (d.take("relu")) instruction.variant |= kRelu;
  if (d.take("satfinite")) instruction.variant |= kStayFinite;
  const Type to = d.take_type();
  const Type from = instruction.source_type = d.take_type();
  if (to.bytes > 8 || from.bytes > 8) unsupported("this type is not implemented");

  choose_conversion(instruction);
  d.output();
  d.input(from);
  if (to.pair && !from.pair) d.input(from);
}

}  // namespace

void add_convert_opcodes(Opcodes& opcodes) { opcodes.any["cvt"] = decode_cvt; }

}  // namespace sim
