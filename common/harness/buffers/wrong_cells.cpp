#include "harness/buffers/wrong_cells.hpp"

#include <algorithm>
#include <bit>

namespace kernelcraft {
namespace {

constexpr std::size_t kMostAcross = 64;
constexpr std::size_t kMostDown = 48;
constexpr std::size_t kMostOfVector = 16 * kMostAcross;

std::size_t divided_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

// A power of two, so that cells end where warps and blocks do.
std::size_t cell_size(std::size_t elements, std::size_t most_cells) {
  return std::bit_ceil(divided_up(elements, most_cells));
}

}  // namespace

WrongCells::WrongCells(const Shape& shape)
    : shape_(shape),
      cell_rows_(cell_size(shape.rows, kMostDown)),
      cell_cols_(cell_size(shape.cols, shape.is_matrix ? kMostAcross : kMostOfVector)),
      down_(divided_up(shape.rows, cell_rows_)),
      across_(divided_up(shape.cols, cell_cols_)) {}

void WrongCells::add(std::size_t row, std::size_t col, bool is_unwritten) {
  cells_.resize(down_ * across_);
  Cell& cell = cells_[row / cell_rows_ * across_ + col / cell_cols_];
  ++cell.wrong;
  if (is_unwritten) ++cell.unwritten;
}

void WrongCells::merge(const WrongCells& other) {
  cells_.resize(std::max(cells_.size(), other.cells_.size()));
  for (std::size_t i = 0; i < other.cells_.size(); ++i) {
    cells_[i].wrong += other.cells_[i].wrong;
    cells_[i].unwritten += other.cells_[i].unwritten;
  }
}

char WrongCells::letter_at(std::size_t row, std::size_t col) const {
  const Cell& cell = cells_[row * across_ + col];
  if (cell.wrong == 0) return WrongMap::kRight;
  if (cell.unwritten == cell.wrong) return WrongMap::kUnwritten;
  const std::size_t elements = std::min(cell_rows_, shape_.rows - row * cell_rows_) *
                               std::min(cell_cols_, shape_.cols - col * cell_cols_);
  return cell.wrong == elements ? WrongMap::kWrong : WrongMap::kPartlyWrong;
}

WrongMap WrongCells::map(const std::string& buffer) const {
  WrongMap map{"", buffer, shape_.is_matrix, shape_.rows, shape_.cols, cell_rows_, cell_cols_};
  for (std::size_t row = 0; row < down_; ++row) {
    for (std::size_t col = 0; col < across_; ++col) {
      if (col % kMostAcross == 0) map.cells.emplace_back();
      map.cells.back() += letter_at(row, col);
    }
  }
  return map;
}

}  // namespace kernelcraft
