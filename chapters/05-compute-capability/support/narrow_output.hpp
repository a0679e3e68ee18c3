#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include <fmt/format.h>

#include "harness/output.hpp"

namespace kernelcraft {

// An output of 16-bit floats, which are compared, and shown, as numbers and not as bits.
template <class Number>
class NarrowOutput : public Output<std::uint16_t> {
 public:
  using Output::Output;

  Number* elements() const { return reinterpret_cast<Number*>(data()); }

  // `oracle(row, col)` returns the exact value, or nothing where it is not checked.
  template <class Oracle>
  Fault compare_numbers(const Oracle& oracle) const {
    return compare_rows([&](const std::byte* first, std::size_t row, std::size_t begin,
                            std::size_t end, Mismatches& wrong) {
      for (std::size_t col = begin; col < end; ++col) {
        const auto found = static_cast<float>(reinterpret_cast<const Number*>(first)[col - begin]);
        const std::optional<float> expected = oracle(row, col);
        if (!expected || found == *expected) continue;
        const std::uint16_t bits = reinterpret_cast<const std::uint16_t*>(first)[col - begin];
        const bool is_unwritten = bits == (col % 2 == 0 ? kPoison & 0xFFFF : kPoison >> 16);
        const Symptom symptom = is_unwritten        ? Symptom::unwritten
                                : std::isnan(found) ? Symptom::not_a_number
                                                    : Symptom::differs;
        if (!wrong.add(row * shape().pitch + col, symptom)) continue;
        wrong.set_first_values(fmt::format("{}", *expected), fmt::format("{}", found));
      }
    });
  }
};

}  // namespace kernelcraft
