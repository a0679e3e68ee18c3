#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "harness/buffers/wrong_cells.hpp"
#include "harness/fault.hpp"
#include "harness/shape.hpp"

namespace kernelcraft {

// Starts the line with a guess, which is made from the wrong values alone.
inline constexpr const char* kLikelyCause = "\nLikely cause: ";

// What a wrong value reveals about its origin.
enum class Symptom {
  differs,
  unwritten,       // still the poison
  not_a_number,    // computed from a guard zone or from the poison
  added_to_poison  // an integer that is off by exactly the poison
};

// Collects the wrong elements of one output, and describes where they lie and why.
class Mismatches {
 public:
  explicit Mismatches(const Shape& shape) : shape_(shape), cells_(shape) {}

  // Indices must rise from call to call. Returns true for the first, which then needs its values.
  bool add(std::size_t index, Symptom symptom);
  void set_first_values(std::string expected, std::string found);

  void merge(const Mismatches& other);
  bool empty() const { return count_ == 0; }

  // An output in host memory is filled by a copy, and not by threads. Of a huge one, only some
  // elements are compared.
  Fault describe(const std::string& buffer, std::size_t element_bytes, bool is_on_host,
                 std::size_t compared) const;
  const WrongCells& cells() const { return cells_; }

 private:
  struct Range {
    std::size_t lowest = std::numeric_limits<std::size_t>::max();
    std::size_t highest = 0;
    void include(const Range& other);
  };
  struct Pattern {
    std::string place;
    std::string cause;
  };

  Pattern vector_pattern() const;
  Pattern matrix_pattern() const;
  std::string cause_by_size(std::size_t element_bytes, bool is_on_host) const;
  std::string likely_cause(const Pattern& pattern) const;

  Shape shape_;
  WrongCells cells_;
  std::size_t count_ = 0;
  std::size_t unwritten_ = 0;
  Range indices_;
  Range rows_;
  Range cols_;
  std::size_t depth_ = 0;  // how far from the right and bottom edges a wrong element gets
  Symptom first_symptom_ = Symptom::differs;
  std::string first_expected_;
  std::string first_found_;
};

}  // namespace kernelcraft
