// Arithmetic on f16 and bf16, singly and in pairs.
#include <cmath>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/program/float_formats.hpp"

namespace sim {
namespace {

enum HalfOption : u32 { kHalfRelu = 1 };

template <class Function, class... Inputs>
struct OnHalves {
  u32 operator()(const Instruction& self, Inputs... inputs) const {
    const Type type = self.type.element();
    const auto flushed = [&](u64 bits) {
      return self.flush_subnormals ? flush_subnormal(bits, type) : bits;
    };
    u32 result = 0;
    for (u32 shift = 0; shift < self.type.bits(); shift += 16) {
      double value = Function{}(decode_float(flushed(inputs >> shift & 0xffff), type)...);
      if (self.saturate) value = saturated(value);
      if (self.variant == kHalfRelu && value <= 0) value = 0;
      result |= static_cast<u32>(flushed(encode_float(value, type))) << shift;
    }
    return result;
  }
};

/// `Function` takes one to three doubles.
template <class Function>
void half_arithmetic(Decoder& d, Function) {
  d.take_type();
  d.take("rn");
  d.instruction.flush_subnormals = d.take("ftz");
  d.instruction.saturate = d.take("sat");
  if (d.take("relu")) d.instruction.variant = kHalfRelu;
  if constexpr (std::is_invocable_v<Function, double>) {
    d.take("approx");
    lanewise(d, OnHalves<Function, u32>{});
  } else if constexpr (std::is_invocable_v<Function, double, double>) {
    lanewise(d, OnHalves<Function, u32, u32>{});
  } else {
    lanewise(d, OnHalves<Function, u32, u32, u32>{});
  }
  if (d.instruction.type.pair) count_as_packed(d.instruction);
}

template <bool kMaximum>
void decode_half_extreme(Decoder& d) {
  if (d.take("NaN"))
    return half_arithmetic(d, [](double a, double b) { return extreme_of(a, b, kMaximum, true); });
  half_arithmetic(d, [](double a, double b) { return extreme_of(a, b, kMaximum, false); });
}

}  // namespace

void add_half_opcodes(Opcodes& opcodes) {
  // Products of these formats are exact in a double.
  opcodes.half.insert({
      {"add",
       [](Decoder& d) {
         half_arithmetic(d, [](double a, double b) { return add_for_narrowing(a, b); });
       }},
      {"sub",
       [](Decoder& d) {
         half_arithmetic(d, [](double a, double b) { return add_for_narrowing(a, -b); });
       }},
      {"mul", [](Decoder& d) { half_arithmetic(d, [](double a, double b) { return a * b; }); }},
      {"fma",
       [](Decoder& d) {
         half_arithmetic(d,
                         [](double a, double b, double c) { return add_for_narrowing(a * b, c); });
       }},
      {"neg", [](Decoder& d) { half_arithmetic(d, [](double a) { return -a; }); }},
      {"abs", [](Decoder& d) { half_arithmetic(d, [](double a) { return std::abs(a); }); }},
      {"min", decode_half_extreme<false>},
      {"max", decode_half_extreme<true>},
      {"ex2", [](Decoder& d) { half_arithmetic(d, [](double a) { return std::exp2(a); }); }},
      {"tanh", [](Decoder& d) { half_arithmetic(d, [](double a) { return std::tanh(a); }); }},
  });
}

}  // namespace sim
