// Makes an instruction out of a function on one lane's values:
//
//     lanewise(decoder, [](i32 a, i32 b) { return std::min(a, b); });
//
// The function's types say how the operands are read; bool stands for a predicate. It may take the
// instruction as its first parameter.
#pragma once

#include <type_traits>
#include <utility>

#include "sim/decode/decoder.hpp"
#include "sim/machine/warp.hpp"
#include "sim/program/numbers.hpp"
#include "sim/program/updates.hpp"

namespace sim {

template <class T>
constexpr Type kTypeOf = std::is_same_v<T, bool>     ? kPredicate
                         : std::is_same_v<T, float>  ? kF32
                         : std::is_same_v<T, double> ? kF64
                                                     : kB64;

namespace detail {

template <class Function, bool kTakesInstruction, class Result, class... Inputs>
struct Lanewise {
  template <class T>
  static T read(const Row& row, int lane) {
    if constexpr (std::is_same_v<T, bool>) {
      return (row[0] >> lane & 1) != 0;
    } else {
      return from_bits<T>(row[lane]);
    }
  }

  template <std::size_t... kIndex>
  [[gnu::flatten]] static void run_with(Warp& warp, const Instruction& instruction, LaneMask lanes,
                                        std::index_sequence<kIndex...>) {
    const std::array<const Row*, sizeof...(Inputs)> in{&warp.row(instruction.in[kIndex])...};
    const auto compute = [&](int lane) {
      if constexpr (kTakesInstruction) {
        return Function{}(instruction, read<Inputs>(*in[kIndex], lane)...);
      } else {
        return Function{}(read<Inputs>(*in[kIndex], lane)...);
      }
    };
    Row& out = warp.result(instruction.out[0]);
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask value = 0;
      for (const int lane : Lanes{lanes}) value |= LaneMask{compute(lane)} << lane;
      warp.frame->set_predicate(instruction.out[0], lanes, value);
    } else if (!kTakesInstruction && lanes == kAllLanes) {
#pragma GCC ivdep
      for (int lane = 0; lane < kWarpSize; ++lane) out[lane] = to_bits(compute(lane));
    } else {
      for (const int lane : Lanes{lanes}) out[lane] = to_bits(compute(lane));
    }
  }

  static void run(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    run_with(warp, instruction, lanes, std::index_sequence_for<Inputs...>{});
  }

  static void bind(Decoder& decoder) {
    decoder.output();
    (decoder.input(kTypeOf<Inputs>), ...);
    decoder.instruction.run = run;
  }
};

template <class Function, class Signature = decltype(&Function::operator())>
struct Adapter;

template <class Function, class Result, class... Inputs>
struct Adapter<Function, Result (Function::*)(Inputs...) const>
    : Lanewise<Function, false, Result, Inputs...> {};

template <class Function, class Result, class... Inputs>
struct Adapter<Function, Result (Function::*)(const Instruction&, Inputs...) const>
    : Lanewise<Function, true, Result, Inputs...> {};

}  // namespace detail

/// Binds the result and the inputs, and sets the handler.
template <class Function>
void lanewise(Decoder& decoder, Function) {
  detail::Adapter<Function>::bind(decoder);
}

/// Only the handler, for instructions that bind their operands themselves.
template <class Function>
Handler lanewise_handler(Function) {
  return detail::Adapter<Function>::run;
}

/// Calls `visit` with a zero of the C++ type for an integer type of 16, 32 or 64 bits.
template <class Visit>
void with_integer(Type type, Visit visit) {
  if (type.is_integer()) {
    const bool is_signed = type.is_signed();
    if (type.bytes == 2) return is_signed ? visit(i16{}) : visit(u16{});
    if (type.bytes == 4) return is_signed ? visit(i32{}) : visit(u32{});
    if (type.bytes == 8) return is_signed ? visit(i64{}) : visit(u64{});
  }
  unsupported("this type is not implemented");
}

inline Update take_update(Decoder& decoder) {
  decoder.take("noftz");
  return static_cast<Update>(
      decoder.take_one({"add", "inc", "dec", "xor", "cas", "min", "max", "and", "or", "exch"}));
}

/// Takes the type, which must be an integer type of at most 64 bits.
inline Type take_integer_type(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (!type.is_integer() || type.bytes > 8) unsupported("this type is not implemented");
  return type;
}

}  // namespace sim
