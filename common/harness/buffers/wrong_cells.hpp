#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/shape.hpp"
#include "model/observation.hpp"

namespace kernelcraft {

// Counts an output's wrong elements on a grid that is coarse enough to be drawn.
class WrongCells {
 public:
  explicit WrongCells(const Shape& shape);

  void add(std::size_t row, std::size_t col, bool is_unwritten);
  void merge(const WrongCells& other);

  // There must be a wrong element.
  WrongMap map(const std::string& buffer) const;

 private:
  struct Cell {
    std::size_t wrong = 0;
    std::size_t unwritten = 0;
  };

  char letter_at(std::size_t row, std::size_t col) const;

  Shape shape_;
  std::size_t cell_rows_;
  std::size_t cell_cols_;
  std::size_t down_;  // cells
  std::size_t across_;
  std::vector<Cell> cells_;  // empty while nothing is wrong, which is the case that must be fast
};

}  // namespace kernelcraft
