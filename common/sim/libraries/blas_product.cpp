#include "sim/libraries/blas_product.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "sim/runtime/library_calls.hpp"

namespace sim::blas {
namespace {

constexpr const char* kShapeCure =
    "cuBLAS stores a matrix by columns, and its leading dimension is the distance from one column "
    "to the next. Check the order of the sizes, the leading dimensions and the increments, all of "
    "which count elements.";

struct Fault {};

/// Calls `visit` with a value of the C++ type of the elements.
template <class Visit>
auto with_type(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_8I:
      return visit(std::int8_t{});
    case CUDA_R_32I:
      return visit(std::int32_t{});
    case CUDA_R_16F:
      return visit(__half{});
    case CUDA_R_16BF:
      return visit(__nv_bfloat16{});
    case CUDA_R_32F:
      return visit(float{});
    case CUDA_C_32F:
      return visit(std::complex<float>{});
    case CUDA_C_64F:
      return visit(Complex{});
    default:
      return visit(double{});
  }
}

Index bytes_of(cudaDataType type) {
  return with_type(type, [](auto element) { return Index{sizeof element}; });
}

void write_number(cudaDataType type, void* place, Complex number) {
  with_type(type, [&]<class T>(T element) {
    if constexpr (requires { element.imag(); }) {
      element = static_cast<T>(number);
    } else if constexpr (std::is_integral_v<T>) {
      element = static_cast<T>(std::llround(number.real()));
    } else {
      element = static_cast<T>(number.real());
    }
    std::memcpy(place, &element, sizeof element);
  });
}

char* bytes_for(const LibraryOperand& operand) {
  void* bytes = kernelcraft_sim_use_operand(operand);
  if (!bytes) throw Fault{};
  return static_cast<char*>(bytes);
}

/// One matrix of a batch, once the simulator has checked the access to it.
class Elements {
 public:
  Elements(const Matrix& matrix, Index batch, bool reads, bool writes)
      : matrix_(matrix), size_(bytes_of(matrix.type)) {
    char* const start = start_of(batch);
    const bool by_columns = matrix.row_step == 1 && (matrix.rows > 1 || matrix.column_step != 1);
    const bool by_rows = !by_columns && matrix.column_step == 1;
    // Otherwise it is a vector with gaps, and each element is a run.
    const Index run = by_columns ? matrix.rows : by_rows ? matrix.columns : 1;
    const Index runs = matrix.rows * matrix.columns / run;
    const bool runs_are_rows = by_rows || (!by_columns && matrix.columns == 1);
    const Index pitch = std::abs(runs_are_rows ? matrix.row_step : matrix.column_step);
    const auto bytes = [&](Index elements) { return static_cast<std::size_t>(elements) * size_; };
    origin_ = matrix.is_on_host
                  ? start
                  : bytes_for({matrix.name, start, bytes(1), bytes(run), bytes(pitch),
                               static_cast<std::size_t>(runs), reads, writes, kShapeCure});
    origin_ -= size_ * (std::min<Index>(matrix.row_step, 0) * (matrix.rows - 1) +
                        std::min<Index>(matrix.column_step, 0) * (matrix.columns - 1));
  }

  Complex get(Index row, Index column) const {
    const Complex number = read_number(matrix_.type, place(row, column));
    return matrix_.is_conjugated ? std::conj(number) : number;
  }
  void set(Index row, Index column, Complex number) const {
    write_number(matrix_.type, place(row, column), number);
  }

 private:
  char* start_of(Index batch) const {
    char* const start = static_cast<char*>(const_cast<void*>(matrix_.start));
    if (matrix_.batch_step) return start + batch * *matrix_.batch_step * size_;
    const std::string name = std::string("the array of pointers to ") + matrix_.name;
    char* pointer = nullptr;
    const char* entry =
        bytes_for({name.c_str(), start + batch * sizeof pointer, sizeof pointer, sizeof pointer, 0,
                   1, true, false, "It needs one pointer for each product of the batch."});
    std::memcpy(static_cast<void*>(&pointer), entry, sizeof pointer);
    return pointer;
  }

  char* place(Index row, Index column) const {
    return origin_ + (row * matrix_.row_step + column * matrix_.column_step) * size_;
  }

  const Matrix& matrix_;
  const Index size_;
  char* origin_ = nullptr;
};

Complex value_of(const Factor& factor) {
  return factor.on_device ? Elements(*factor.on_device, 0, true, false).get(0, 0) : factor.value;
}

template <class Number>
Number as(Complex number) {
  if constexpr (std::is_same_v<Number, double>) {
    return number.real();
  } else {
    return number;
  }
}

/// By columns, without gaps.
template <class Number>
std::vector<Number> packed(const Matrix& matrix, Index batch) {
  const Elements elements(matrix, batch, true, false);
  std::vector<Number> numbers;
  numbers.reserve(matrix.rows * matrix.columns);
  for (Index column = 0; column < matrix.columns; ++column) {
    for (Index row = 0; row < matrix.rows; ++row)
      numbers.push_back(as<Number>(elements.get(row, column)));
  }
  return numbers;
}

/// As in every BLAS, a factor of zero means that what it multiplies is not read.
template <class Number>
void multiply(const Product& product, Number alpha, Number beta, Index batch) {
  const Index rows = product.c.rows, depth = alpha == Number{} ? 0 : product.a.columns;
  std::vector<Number> a, b{1};
  if (depth > 0) a = packed<Number>(product.a, batch);
  if (depth > 0 && product.b) b = packed<Number>(*product.b, batch);
  const Elements c(product.c, batch, beta != Number{}, true);
  std::vector<Number> sums(rows);
  for (Index column = 0; column < product.c.columns; ++column) {
    std::ranges::fill(sums, Number{});
    for (Index k = 0; k < depth; ++k) {
      const Number factor = b[column * depth + k];
      for (Index row = 0; row < rows; ++row) sums[row] += a[k * rows + row] * factor;
    }
    for (Index row = 0; row < rows; ++row) {
      const Number kept = beta == Number{} ? Number{} : beta * as<Number>(c.get(row, column));
      c.set(row, column, alpha * sums[row] + kept);
    }
  }
}

}  // namespace

Matrix Matrix::transposed(bool conjugates) const {
  Matrix other = *this;
  std::swap(other.rows, other.columns);
  std::swap(other.row_step, other.column_step);
  other.is_conjugated = conjugates;
  return other;
}

Complex read_number(cudaDataType type, const void* place) {
  return with_type(type, [&](auto element) {
    std::memcpy(static_cast<void*>(&element), place, sizeof element);
    if constexpr (std::is_arithmetic_v<decltype(element)> || requires { element.imag(); }) {
      return Complex(element);
    } else {
      return Complex(static_cast<float>(element));
    }
  });
}

void compute(const Product& product) try {
  const Complex alpha = value_of(product.alpha), beta = value_of(product.beta);
  for (Index batch = 0; batch < product.batches; ++batch) {
    if (product.c.type == CUDA_C_32F || product.c.type == CUDA_C_64F) {
      multiply(product, alpha, beta, batch);
    } else {
      multiply(product, alpha.real(), beta.real(), batch);
    }
  }
} catch (const Fault&) {
  return;  // The simulator has the finding, and fails the call.
}

}  // namespace sim::blas
