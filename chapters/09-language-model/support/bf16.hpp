#pragma once

// Buffers of BF16 numbers. On the host an element is a Bf16, which converts to float by itself.
//   Bf16Input x{*this, "x", {rows, cols}, signed_reals()};
//   Bf16Output y{*this, "y", {rows, cols}};
//   kernel(x.elements(), y.elements());
//   y.compare_rounded([&](std::size_t row, std::size_t col) { return Approximately{...}; });

#include <cuda_bf16.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include <fmt/format.h>

#include "harness/computed.hpp"
#include "harness/given.hpp"
#include "harness/input.hpp"
#include "harness/output.hpp"

namespace kernelcraft {

// The most that one rounding to nearest can cost, as a share of the value.
inline constexpr double kFloatRounding = 0x1p-24;
inline constexpr double kBf16Rounding = 0x1p-8;

// For an element that an oracle does not check.
inline constexpr Approximately kAnything{0, std::numeric_limits<double>::infinity()};

// What __float2bfloat16 gives: the nearest BF16, and of two the one whose last bit is 0.
inline Bf16 nearest_bf16(double value) {
  const auto single = static_cast<float>(value);
  if (std::isnan(single)) return {0x7FFF};
  const auto bits = std::bit_cast<std::uint32_t>(single);
  return {static_cast<std::uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
}

// The BF16 numbers that come of rounding a float which `exact` accepts.
struct RoundedRange {
  float lowest;
  float highest;

  explicit RoundedRange(Approximately exact)
      : lowest(nearest_bf16(exact.value - exact.tolerance)),
        highest(nearest_bf16(exact.value + exact.tolerance)) {}

  bool has(float found) const { return lowest <= found && found <= highest; }
  std::string text() const {
    return lowest == highest ? fmt::format("{}", lowest)
                             : fmt::format("from {} to {}", lowest, highest);
  }
};

template <class Base>
class Bf16Buffer : public Base {
 public:
  using Base::Base;
  using Base::shape;

  // For the answer.
  auto* elements() const {
    constexpr bool kIsReadOnly = std::is_same_v<decltype(this->data()), const Bf16*>;
    using Element = std::conditional_t<kIsReadOnly, const __nv_bfloat16, __nv_bfloat16>;
    return reinterpret_cast<Element*>(this->data());
  }

  // `oracle(row, col)` or `oracle(index)` returns an Approximately for the float that a right
  // answer has before it rounds. So the tolerance need not allow for that last rounding.
  template <class Oracle>
  Fault compare_rounded(const Oracle& oracle) const {
    return this->compare_rows([&](const std::byte* first, std::size_t row, std::size_t begin,
                                  std::size_t end, Mismatches& wrong) {
      for (std::size_t col = begin; col < end; ++col) {
        Approximately exact;
        if constexpr (std::is_invocable_v<Oracle, std::size_t, std::size_t>) {
          exact = oracle(row, col);
        } else {
          exact = oracle(row * shape().cols + col);
        }
        const Bf16 found = reinterpret_cast<const Bf16*>(first)[col - begin];
        const RoundedRange range(exact);
        if (range.has(found) || std::isinf(exact.tolerance)) continue;
        const std::size_t index = row * shape().pitch + col;
        if (!wrong.add(index, symptom_of(found, index))) continue;
        wrong.set_first_values(range.text(), fmt::format("{}", static_cast<float>(found)));
      }
    });
  }

 private:
  static Symptom symptom_of(Bf16 found, std::size_t index) {
    const auto poison = static_cast<std::uint16_t>(PoisonedBuffer::kPoison >> index % 2 * 16);
    if (std::is_base_of_v<PoisonedBuffer, Base> && found.bits == poison) return Symptom::unwritten;
    return std::isnan(static_cast<float>(found)) ? Symptom::not_a_number : Symptom::differs;
  }
};

// Each is the harness's buffer of that name. A Bf16Input cuts its values to 8 significant bits.
using Bf16Input = Bf16Buffer<Input<Bf16>>;
using Bf16Given = Bf16Buffer<Given<Bf16>>;
using Bf16Computed = Bf16Buffer<Computed<Bf16>>;
using Bf16Output = Bf16Buffer<Output<Bf16>>;
using Bf16InOut = Bf16Buffer<InOut<Bf16>>;
using Bf16ComputedInOut = Bf16Buffer<ComputedInOut<Bf16>>;

// Numbers from -limit to limit. The limit must be a power of two.
constexpr Values reals_up_to(float limit) { return {-(1 << 24), (1 << 25) + 1, limit * 0x1p-24F}; }

}  // namespace kernelcraft
