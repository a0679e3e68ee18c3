// Where the wrong elements of an output lie.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "learner/report/drawing.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr double kMapLeft = 84;
constexpr double kMapTop = 20;
constexpr double kCell = 12;

struct Look {
  char letter;
  const char* classes;
  const char* meaning;
};
constexpr std::array<Look, 4> kLooks{{{WrongMap::kRight, "cell right", "right"},
                                      {WrongMap::kPartlyWrong, "cell partly", "partly wrong"},
                                      {WrongMap::kWrong, "cell wrong", "wrong"},
                                      {WrongMap::kUnwritten, "cell unwritten", "never written"}}};

Point corner_of(std::size_t row, std::size_t col) {
  return {kMapLeft + kCell * static_cast<double>(col), kMapTop + kCell * static_cast<double>(row)};
}

void draw_cells(Drawing& drawing, const WrongMap& map) {
  for (std::size_t row = 0; row < map.cells.size(); ++row) {
    for (std::size_t col = 0; col < map.cells[row].size(); ++col) {
      const auto* look = std::ranges::find(kLooks, map.cells[row][col], &Look::letter);
      if (look != kLooks.end()) drawing.box(corner_of(row, col), {kCell, kCell}, look->classes);
    }
  }
}

void draw_indices(Drawing& drawing, const WrongMap& map, std::size_t across) {
  for (std::size_t row = 0; row < map.cells.size(); row += 4) {
    const std::string words = map.is_matrix ? "row " + grouped(row * map.cell_rows)
                                            : grouped(row * across * map.cell_cols);
    drawing.text({kMapLeft - 6, corner_of(row, 0).y + kCell / 2}, words, "end faint");
  }
  for (std::size_t col = 0; col < across; col += 8) {
    drawing.text({corner_of(0, col).x, 9},
                 (map.is_matrix ? "col " : "+") + grouped(col * map.cell_cols), "faint");
  }
}

}  // namespace

Html wrong_picture(const WrongMap& map) {
  if (map.cells.empty()) return {};
  const std::size_t across = map.cells.front().size();
  Drawing drawing;
  draw_cells(drawing, map);
  draw_indices(drawing, map, across);
  const Point end = corner_of(map.cells.size(), across);
  Point key{kMapLeft, end.y + 12};
  for (const Look& look : kLooks) {
    drawing.box(key, {kCell, kCell}, look.classes);
    drawing.text({key.x + kCell + 6, key.y + kCell / 2}, look.meaning);
    key.x += 120;
  }

  const std::string cell =
      map.is_matrix ? counted(map.cell_rows, "row") + " by " + counted(map.cell_cols, "column")
                    : counted(map.cell_cols, "element");
  const std::string caption =
      fmt::format("The output {}, with {}. A cell is {}.", map.buffer, map.problem, cell);
  return Html::element(
      "figure",
      drawing.finish({std::max(end.x + 40, key.x), key.y + kCell + 4},
                     "A map of the wrong elements. The verdict says in words where they lie.") +
          Html::element("figcaption", caption));
}

}  // namespace kernelcraft::page
