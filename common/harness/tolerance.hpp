#pragma once

#include <cmath>

#include "base/error.hpp"

namespace kernelcraft {

// An oracle's value, and how far from it a right answer can be.
struct Approximately {
  double value = 0;
  double tolerance = 0;

  // Written so that NaN is never accepted.
  bool accepts(double found) const { return std::abs(found - value) <= tolerance; }
};

// Adds terms in double precision, and bounds the error of adding them as floats.
//
// Whatever the order, and with or without fused multiply-adds, each of n terms passes through at
// most n - 1 additions, and each rounding costs at most 2^-24 of its result. Three more roundings
// are allowed for computing the term itself. The bound scales with the terms, so all zeros never
// slip through. It is only tight for short sums: test long ones with whole_numbers().
class FloatSum {
 public:
  FloatSum& add(double term) {
    sum_ += term;
    magnitude_ += std::abs(term);
    ++terms_;
    return *this;
  }

  double value() const { return sum_; }

  Approximately within_rounding() const {
    if (terms_ > kMostTerms) {
      throw CourseError("A test's FloatSum is too long for a tight bound. Use whole_numbers().");
    }
    const double relative = (terms_ + 2) * 0x1p-24;
    return {sum_, relative / (1 - relative) * magnitude_};
  }

 private:
  // Beyond this the bound nears the size of a sum of signed terms, and would accept zeros.
  static constexpr double kMostTerms = 4096;

  double sum_ = 0;
  double magnitude_ = 0;
  double terms_ = 0;
};

}  // namespace kernelcraft
