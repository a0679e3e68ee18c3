#include "harness/buffers/wrong_cells.hpp"

#include "helpers.hpp"

namespace kernelcraft {
namespace {

TEST_CASE("a map of wrong elements tells wrong, partly wrong and unwritten cells apart") {
  const Shape shape{1, 65};  // too wide for a cell each, so the last cell is half as wide
  WrongCells cells(shape);
  WrongCells of_another_thread(shape);
  cells.add(0, 0, false);
  of_another_thread.add(0, 1, true);
  cells.add(0, 2, false);
  of_another_thread.add(0, 4, true);
  cells.add(0, 64, false);
  cells.merge(of_another_thread);
  CHECK(cells.map("out").cells == std::vector{"xpu" + std::string(29, '.') + "x"});
}

TEST_CASE("the map of a long vector is folded into a few lines") {
  WrongCells cells(Shape{1 << 30});
  cells.add(0, (1 << 30) - 1, true);
  const WrongMap map = cells.map("out");
  REQUIRE(map.cells.size() == 16);
  CHECK(map.cell_cols == 1 << 20);
  CHECK(map.cells.back() == std::string(63, '.') + "u");
}

}  // namespace
}  // namespace kernelcraft
