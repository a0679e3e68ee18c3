// C = alpha A B + beta C, computed on the host. GEMV, AXPY and dot are such products too.
#pragma once

#include <library_types.h>

#include <complex>
#include <cstdint>
#include <optional>

namespace sim::blas {

using Index = std::int64_t;
using Complex = std::complex<double>;

struct Matrix {
  /// Stored by columns, as cuBLAS has it.
  static Matrix of(const char* name, cudaDataType type, const void* start, Index rows,
                   Index columns, Index leading_dimension) {
    return {name, type, start, rows, columns, 1, leading_dimension};
  }
  /// With a negative step, the first element lies last in memory.
  static Matrix column(const char* name, cudaDataType type, const void* start, Index length,
                       Index step) {
    return {name, type, start, length, 1, step, 0};
  }
  Matrix transposed(bool conjugates) const;

  const char* name;
  cudaDataType type;
  const void* start;
  Index rows, columns;
  Index row_step, column_step;  ///< In elements.
  bool is_conjugated = false;
  bool is_on_host = false;
  /// In elements, from one product of a batch to the next. Empty if `start` is an array of
  /// pointers.
  std::optional<Index> batch_step = 0;
};

/// Known when the call is made, or else read from the device when its turn has come.
struct Factor {
  Complex value;
  std::optional<Matrix> on_device = {};
};

struct Product {
  Factor alpha;
  Matrix a;
  std::optional<Matrix> b;  ///< Empty for the number 1.
  Factor beta;
  Matrix c;
  Index batches = 1;
};

Complex read_number(cudaDataType type, const void* place);

/// Sums in double precision, and rounds each result once. Stops at an operand that is at fault.
void compute(const Product& product);

}  // namespace sim::blas
