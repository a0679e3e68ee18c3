// Makes an instruction out of a function on one lane's values:
//
//     lanewise(decoder, [](i32 a, i32 b) { return std::min(a, b); });
//
// The function's types say how the operands are read; bool stands for a predicate. It may take the
// instruction as its first parameter. One that does not is run on all lanes at once, with whatever
// the idle ones hold, so the common instructions should not need it.
#pragma once

#include <type_traits>
#include <utility>

#include "ptx/rows.hpp"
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
  /// A predicate is copied, so that the compiler need not fear that a result overwrites it.
  template <class T>
  using Operand = std::conditional_t<std::is_same_v<T, bool>, u64, const Row*>;

  template <class T>
  static Operand<T> operand(const Row& row) {
    if constexpr (std::is_same_v<T, bool>) {
      return row[0];
    } else {
      return &row;
    }
  }

  template <class T>
  static T read(Operand<T> from, std::size_t lane) {
    if constexpr (std::is_same_v<T, bool>) {
      return (from & kLaneBits[lane]) != 0;
    } else {
      return from_bits<T>((*from)[lane]);
    }
  }

  template <std::size_t... kIndex>
  [[gnu::flatten]] static void run_with(Warp& warp, const Instruction& instruction, LaneMask lanes,
                                        std::index_sequence<kIndex...>) {
    const auto compute = [&instruction, ... in = operand<Inputs>(warp.row(instruction.in[kIndex]))](
                             std::size_t lane) {
      if constexpr (kTakesInstruction) {
        return Function{}(instruction, read<Inputs>(in, lane)...);
      } else {
        return (void)instruction, Function{}(read<Inputs>(in, lane)...);
      }
    };
    Row& out = warp.result(instruction.out[0]);
    if constexpr (std::is_same_v<Result, bool>) {
      warp.frame->set_predicate(instruction.out[0], lanes, lanes_where(compute));
    } else if (!kTakesInstruction && (lanes & (lanes - 1)) != 0) {
      set_lanes(out, lanes, [&](std::size_t lane) { return to_bits(compute(lane)); });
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

template <bool kNegates>
void copy_predicate(Warp& warp, const Instruction& self, LaneMask lanes) {
  warp.frame->set_predicate(self.out[0], lanes,
                            warp.predicate(self.in[0]) ^ (kNegates ? kAllLanes : 0));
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
