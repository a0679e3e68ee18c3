#include "sim/instructions/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/decode/lanewise.hpp"
#include "sim/program/float_formats.hpp"
#include "sim/program/host_rounding.hpp"

namespace sim {
namespace {

/// Calls `compute` with the first cells of a row of A and of B, and the cell of C.
template <class Compute>
Cells for_each_cell(const Product& product, const Cells& c, Compute compute) {
  const u32 k = product.a.columns, n = product.c.columns;
  Cells d(c.size());
  for (u32 cell = 0; cell < c.size(); ++cell)
    d[cell] = compute(cell / n * k, cell % n * k, c[cell]);
  return d;
}

std::vector<i32> integers_in(const Cells& cells, ElementType type) {
  const u32 sign = type.kind == Type::Kind::Signed ? 1U << (type.bits - 1) : 0;
  std::vector<i32> values;
  values.reserve(cells.size());
  for (const u64 bits : cells) values.push_back(static_cast<i32>((bits ^ sign) - sign));
  return values;
}

Cells multiply_integers(const Product& product, const Cells& a_cells, const Cells& b_cells,
                        const Cells& c) {
  const std::vector<i32> a = integers_in(a_cells, product.a.element),
                         b = integers_in(b_cells, product.b.element);
  return for_each_cell(product, c, [&](u32 row, u32 column, u64 start) {
    i64 sum = static_cast<i32>(start);
    for (u32 k = 0; k < product.a.columns; ++k) {
      sum += product.counts_differences ? a[row + k] ^ b[column + k] : a[row + k] * b[column + k];
    }
    return product.saturates ? clamp_to(sum, product.d.element.as_type()) : static_cast<u64>(sum);
  });
}

[[gnu::noinline]] Cells multiply_doubles(const Product& product, const Cells& a, const Cells& b,
                                         const Cells& c) {
  return for_each_cell(product, c, [&](u32 row, u32 column, u64 start) {
    auto sum = from_bits<double>(start);
    for (u32 k = 0; k < product.a.columns; ++k) {
      sum = std::fma(from_bits<double>(a[row + k]), from_bits<double>(b[column + k]), sum);
    }
    return to_bits(sum);
  });
}

// Exponents that stay far apart from all real ones when two are added.
constexpr int kOfZero = -10'000;
constexpr int kOfNonFinite = 100'000;

/// The exponent is the one in the encoding, so subnormal numbers share the lowest.
int exponent_of(double value, Type type) {
  if (value == 0) return kOfZero;
  if (!std::isfinite(value)) return kOfNonFinite;
  const int lowest = type.bytes == 4 || type.kind == Type::Kind::Bf16 ? -126 : -14;
  return std::max(lowest, static_cast<int>(to_bits(value) >> 52 & 0x7ff) - 1023);
}

struct Floats {
  Floats(const Cells& cells, Type type) : values(cells.size()), exponents(cells.size()) {
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      values[cell] = decode_float(cells[cell], type);
      exponents[cell] = exponent_of(values[cell], type);
    }
  }

  /// The largest exponent of each row, at the index of its first cell.
  std::vector<int> largest_of_rows(u32 length) const {
    std::vector<int> largest(exponents.size());
    for (std::size_t first = 0; first < exponents.size(); first += length)
      largest[first] = std::ranges::max(std::span(exponents).subspan(first, length));
    return largest;
  }

  std::vector<double> values;
  std::vector<int> exponents;
};

/// A float is cut off, and a half is rounded.
u64 encode_sum(double sum, Type type) {
  if (type != kF32 || !(std::abs(sum) < 0x1p128)) return encode_float(sum, type);
  const auto nearest = static_cast<float>(sum);
  return to_bits(nearest) - (std::abs(nearest) > std::abs(sum));
}

// Terms come in multiples of four, which lets the next two loops use vector instructions.
constexpr u32 kTermsTogether = 4;

int largest_exponent(const int* a, const int* b, u32 terms) {
  std::array<int, kTermsTogether> largest;
  largest.fill(2 * kOfZero);
  for (std::size_t first = 0; first < terms; first += kTermsTogether) {
    for (std::size_t k = 0; k < kTermsTogether; ++k)
      largest[k] = std::max(largest[k], a[first + k] + b[first + k]);
  }
  return std::ranges::max(largest);
}

/// The terms are small whole numbers, so their sum is exact in any order.
double sum_of_cut_products(const double* a, const double* b, double scale, u32 terms) {
  std::array<double, kTermsTogether> sums{};
  for (std::size_t first = 0; first < terms; first += kTermsTogether) {
    for (std::size_t k = 0; k < kTermsTogether; ++k)
      sums[k] += std::trunc(a[first + k] * b[first + k] * scale);
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// A tensor core does not round as IEEE 754 does. It takes several exact products and the sum so
/// far, cuts off each a fixed number of bits below the largest exponent among them, and adds them.
Cells multiply_floats(const Product& product, const Cells& a_cells, const Cells& b_cells,
                      const Cells& c, int capability) {
  const Floats a(a_cells, product.a.element.as_type()), b(b_cells, product.b.element.as_type());
  const int kept_bits = capability >= 90 ? 25 : 24;
  const u32 length = product.a.columns;
  const u32 at_once = std::min(length, capability >= 90               ? product.summed_at_once
                                       : product.a.element.bits == 32 ? 4
                                                                      : 8);
  const std::vector<int> of_a = a.largest_of_rows(length), of_b = b.largest_of_rows(length);
  return for_each_cell(product, c, [&](u32 row, u32 column, u64 bits) {
    // The padding of a tile is all zeros, and its sums stay 0.
    if (bits == 0 && of_a[row] + of_b[column] < kOfZero / 2) return bits;
    Type type = product.c.element.as_type();
    for (u32 first = 0; first < length; first += at_once) {
      double sum = decode_float(bits, type);
      int largest = exponent_of(sum, type);
      const u32 end = first + at_once;
      largest = std::max(largest, largest_exponent(&a.exponents[row + first],
                                                   &b.exponents[column + first], at_once));
      if (largest > kOfNonFinite / 2) {
        for (u32 k = first; k < end; ++k) sum += a.values[row + k] * b.values[column + k];
      } else {
        largest = std::max(largest, -1000 + kept_bits);
        const double scale = power_of_two(kept_bits - largest);
        const double total =
            std::trunc(sum * scale) +
            sum_of_cut_products(&a.values[row + first], &b.values[column + first], scale, at_once);
        // Adding zero turns a sum of negative zeros into the positive one.
        sum = (total + 0.0) * power_of_two(largest - kept_bits);
      }
      type = product.d.element.as_type();
      bits = encode_sum(sum, type);
    }
    return bits;
  });
}

}  // namespace

Cells multiply(const Product& product, const Cells& a, const Cells& b, const Cells& c,
               int capability) {
  if (product.a.element.is_integer()) return multiply_integers(product, a, b, c);
  if (product.a.element.bits != 64) return multiply_floats(product, a, b, c, capability);
  const HostRounding rounding(product.rounding);
  return multiply_doubles(product, a, b, c);
}

}  // namespace sim
