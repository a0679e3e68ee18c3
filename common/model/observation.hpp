#pragma once

// What a run shows beyond its verdict, for the pictures of `./course report`.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/sim_report.hpp"

namespace kernelcraft {

// Where the wrong elements of one output lie.
struct WrongMap {
  static constexpr char kRight = '.';
  static constexpr char kPartlyWrong = 'p';
  static constexpr char kWrong = 'x';
  static constexpr char kUnwritten = 'u';  // every wrong element of the cell was never written

  std::string problem;  // "n = 1000"
  std::string buffer;
  bool is_matrix = false;
  std::size_t rows = 0;  // of elements
  std::size_t cols = 0;
  std::size_t cell_rows = 1;  // the elements that one cell stands for
  std::size_t cell_cols = 1;
  std::vector<std::string> cells{};  // one of those letters each. A vector is folded into lines
};

struct Observation {
  std::string problem;                 // of the call that `lines` counts
  std::vector<SimReport::Line> lines;  // from the simulator
  std::optional<WrongMap> wrong;       // of the first wrong call
};

}  // namespace kernelcraft
