// Arithmetic on f32 and f64. Approximate instructions give the rounded exact result, which is
// within all of the manual's bounds.
#include <cmath>
#include <limits>
#include <numbers>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/program/float_formats.hpp"
#include "sim/program/host_rounding.hpp"

namespace sim {
namespace {

/// A GPU has a single NaN for float results. Doubles keep their payloads, as on the host.
float canonical(float value) { return value != value ? from_bits<float>(0x7fffffff) : value; }
double canonical(double value) { return value; }

template <class T>
T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

template <class T>
T flushed(const Instruction& self, T value) {
  return self.flush_subnormals ? flushed(value) : value;
}

template <class Function, class... Inputs>
struct Plain {
  auto operator()(Inputs... inputs) const { return canonical(Function{}(inputs...)); }
};

/// --use_fast_math makes every instruction on floats one of these.
template <class Function, class... Inputs>
struct Flushing {
  auto operator()(Inputs... inputs) const {
    return canonical(flushed(Function{}(flushed(inputs)...)));
  }
};

template <class Function, class... Inputs>
struct WithModes {
  auto operator()(const Instruction& self, Inputs... inputs) const {
    const auto result = flushed(self, Function{}(flushed(self, inputs)...));
    return self.saturate ? static_cast<decltype(result)>(saturated(result)) : canonical(result);
  }
};

template <class Function, class... Inputs>
void bind(Decoder& d) {
  const Instruction& self = d.instruction;
  if (!self.saturate && !self.flush_subnormals) return lanewise(d, Plain<Function, Inputs...>{});
  if constexpr ((std::is_same_v<Inputs, float> && ...)) {
    if (!self.saturate) return lanewise(d, Flushing<Function, Inputs...>{});
  }
  lanewise(d, WithModes<Function, Inputs...>{});
}

void run_with_rounding(Warp& warp, const Instruction& self, LaneMask lanes) {
  const HostRounding rounding(self.rounding);
  self.wrapped(warp, self, lanes);
}

/// `Function` is generic, and takes one to three values of either type.
template <class Function>
void arithmetic(Decoder& d, Function) {
  d.take_float_modes();
  const auto bind_as = [&]<class T>(T) {
    if constexpr (std::is_invocable_v<Function, T>) {
      bind<Function, T>(d);
    } else if constexpr (std::is_invocable_v<Function, T, T>) {
      bind<Function, T, T>(d);
    } else {
      bind<Function, T, T, T>(d);
    }
  };
  d.take_type() == kF32 ? bind_as(float{}) : bind_as(double{});
  if (d.instruction.rounding != Rounding::Nearest)
    d.instruction.wrapped = std::exchange(d.instruction.run, run_with_rounding);
}

/// The hardware takes its angle in turns, as a float. That is why large angles lose all accuracy.
double reduced_angle(double radians) {
  // The product of two floats is exact as a double. Cutting it to a float's bits rounds to zero.
  const double exact = radians * static_cast<float>(std::numbers::inv_pi / 2);
  const double turns = std::abs(exact) < std::numeric_limits<float>::min()
                           ? std::trunc(exact * 0x1p149) * 0x1p-149
                           : from_bits<double>(to_bits(exact) & ~low_bits(52 - 23));
  return std::copysign(turns - std::trunc(turns), turns) * 2 * std::numbers::pi;
}

/// `Function` computes in double precision.
template <class Function>
void approximation(Decoder& d, Function) {
  if (!d.take("approx")) unsupported("this form is not implemented");
  arithmetic(d, []<class T>(T a) { return static_cast<T>(Function{}(a)); });
}

/// The .approx.ftz.f64 forms use only the upper word of their input and their result.
template <class Function>
void upper_word_approximation(Decoder& d, Function) {
  d.take_type();
  d.instruction.flush_subnormals = true;
  lanewise(d, [](const Instruction& self, u64 a) {
    constexpr u64 kUpperWord = ~low_bits(32);
    const double result =
        flushed(self, Function{}(flushed(self, from_bits<double>(a & kUpperWord))));
    return (std::isnan(result) ? low_bits(63) : to_bits(result)) & kUpperWord;
  });
}

void decode_div(Decoder& d) {
  if (d.take("approx")) {
    // The reciprocal of a huge divisor underflows to zero.
    return arithmetic(d, []<class T>(T a, T b) {
      return std::abs(b) > 0x1p126 ? a * std::copysign(T{0}, b) : a / b;
    });
  }
  d.take("full");
  arithmetic(d, [](auto a, auto b) { return a / b; });
}

void decode_rcp(Decoder& d) {
  const auto reciprocal = [](auto a) { return 1 / a; };
  if (d.take("approx") && d.peek_type() == kF64 && d.take("ftz"))
    return upper_word_approximation(d, reciprocal);
  arithmetic(d, reciprocal);
}

void decode_rsqrt(Decoder& d) {
  const auto inverse_root = [](double a) { return 1 / std::sqrt(a); };
  if (d.peek_type() == kF64 && d.take("ftz") && d.take("approx"))
    return upper_word_approximation(d, inverse_root);
  approximation(d, inverse_root);
}

template <bool kMaximum>
void decode_real_extreme(Decoder& d) {
  if (d.take("NaN")) {
    return arithmetic(d, []<class T>(T a, T b) { return extreme_of(a, b, kMaximum, true); });
  }
  arithmetic(d, []<class T>(T a, T b) { return extreme_of(a, b, kMaximum, false); });
}

void decode_fma(Decoder& d) {
  arithmetic(d, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

void decode_copysign(Decoder& d) {
  if (d.take_type() == kF32)
    return lanewise(d, [](float sign, float a) { return std::copysign(a, sign); });
  lanewise(d, [](double sign, double a) { return std::copysign(a, sign); });
}

void decode_testp(Decoder& d) {
  d.instruction.variant =
      d.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const auto bind_as = [&]<class T>(T) {
    lanewise(d, [](const Instruction& self, T a) {
      const int kind = std::fpclassify(a);
      const std::array answers{kind != FP_INFINITE && kind != FP_NAN,
                               kind == FP_INFINITE,
                               kind != FP_NAN,
                               kind == FP_NAN,
                               kind == FP_NORMAL || kind == FP_ZERO,
                               kind == FP_SUBNORMAL};
      return answers[self.variant];
    });
  };
  d.take_type() == kF32 ? bind_as(float{}) : bind_as(double{});
}

}  // namespace

void add_real_opcodes(Opcodes& opcodes) {
  opcodes.real.insert({
      {"add", [](Decoder& d) { arithmetic(d, [](auto a, auto b) { return a + b; }); }},
      {"sub", [](Decoder& d) { arithmetic(d, [](auto a, auto b) { return a - b; }); }},
      {"mul", [](Decoder& d) { arithmetic(d, [](auto a, auto b) { return a * b; }); }},
      {"fma", decode_fma},
      {"mad", decode_fma},
      {"div", decode_div},
      {"rcp", decode_rcp},
      {"sqrt",
       [](Decoder& d) {
         d.take("approx");
         arithmetic(d, [](auto a) { return std::sqrt(a); });
       }},
      {"rsqrt", decode_rsqrt},
      {"abs", [](Decoder& d) { arithmetic(d, [](auto a) { return std::abs(a); }); }},
      {"neg", [](Decoder& d) { arithmetic(d, [](auto a) { return -a; }); }},
      {"min", decode_real_extreme<false>},
      {"max", decode_real_extreme<true>},
      {"sin",
       [](Decoder& d) { approximation(d, [](double a) { return std::sin(reduced_angle(a)); }); }},
      {"cos",
       [](Decoder& d) { approximation(d, [](double a) { return std::cos(reduced_angle(a)); }); }},
      {"lg2", [](Decoder& d) { approximation(d, [](double a) { return std::log2(a); }); }},
      {"ex2", [](Decoder& d) { approximation(d, [](double a) { return std::exp2(a); }); }},
      {"tanh", [](Decoder& d) { approximation(d, [](double a) { return std::tanh(a); }); }},
      {"copysign", decode_copysign},
      {"testp", decode_testp},
  });
}

}  // namespace sim
