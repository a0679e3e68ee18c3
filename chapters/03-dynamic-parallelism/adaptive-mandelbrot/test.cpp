#include <algorithm>
#include <vector>

#include "../support/children.hpp"
#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "harness/harness.hpp"
#include "tiles.hpp"

namespace kernelcraft {
void launch_every_dwell(const View& view, int* dwells);  // in fixtures.cu
}

using namespace kernelcraft;

namespace {

const Entry<decltype(mandelbrot)> kMandelbrot{"mandelbrot"};

std::vector<int> every_dwell(const View& view) {
  constexpr std::size_t kMostOnHost = 1 << 17;
  std::vector<int> dwells(static_cast<std::size_t>(view.width) * view.height);
  if (dwells.size() > kMostOnHost && !is_simulated()) {
    const Allocation on_device(Memory::device, dwells.size() * sizeof(int));
    launch_every_dwell(view, reinterpret_cast<int*>(on_device.data()));
    on_device.read(0, std::as_writable_bytes(std::span(dwells)));
    return dwells;
  }
  for (int row = 0; row < view.height; ++row) {
    for (int col = 0; col < view.width; ++col)
      dwells[row * view.width + col] = dwell(view, col, row);
  }
  return dwells;
}

struct Picture : Problem {
  View planned;
  View view = planned;
  float play;  // the most by which the view moves, in pixels
  PendingLimit limit{PendingLimit::kRaised};
  Output<int> image{*this, "image", Shape(view.height, view.width)};

  explicit Picture(const View& chosen, float most_moved = 1)
      : Problem(fmt::format("width = {}, height = {}, step = {:.3g}, max_dwell = {}", chosen.width,
                            chosen.height, chosen.step, chosen.max_dwell)),
        planned(chosen),
        play(most_moved) {}

  // Moves the view by a fraction of a pixel, so that no two calls have the same image.
  void prepare() override {
    const std::uint64_t bits = random_number();
    view.left = planned.left + play * planned.step * static_cast<float>(bits % 1024) / 1024;
    view.top = planned.top + play * planned.step * static_cast<float>(bits / 1024 % 1024) / 1024;
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kMandelbrot.in(answer)(view, image.data(), stream);
  }
  Fault verify() const override {
    if (Fault fault = limit.changed()) return fault;
    std::vector<int> expected = every_dwell(view);
    for (const ImageTile& tile : final_tiles(view, expected)) {
      if (!tile.is_flat) continue;
      const int value = expected[tile.top * view.width + tile.left];
      for (int row = tile.top; row <= tile.bottom; ++row) {
        std::fill_n(&expected[row * view.width + tile.left], tile.right - tile.left + 1, value);
      }
    }
    return image.compare([&](std::size_t pixel) { return expected[pixel]; });
  }
};

View whole_set(int width, int height, int max_dwell) {
  const float step = 2.0F / static_cast<float>(std::max(width, height));
  return {width, height, -1.5F, -step * static_cast<float>(height) / 2, step, max_dwell};
}

// From so far away that the set lies inside the second square of this side. All of that square's
// border has dwell 2, and the first square's does not.
View set_inside_square(int side) {
  return {2 * side, side, -21, -7, 14 / static_cast<float>(side), 8};
}

}  // namespace

TEST_CASE("draws small images of awkward shapes", "[correctness]") {
  for (const Extent extent : {Extent{70, 100}, {1, 1}, {1, 77}, {77, 1}, {17, 300}, {270, 33}}) {
    REQUIRE_THAT(answer_to(Picture{whole_set(extent.cols, extent.rows, 20)}), is_right());
  }
  REQUIRE_THAT(answer_to(Picture{whole_set(20, 20, 1)}), is_right());
}

TEST_CASE("fills the tiles that the rule names, and no others", "[correctness]") {
  INFO("Here a flat border hides detail. Tiles of 256, 64 and 16 are filled all the same.");
  for (const int side : {16, 64, 8, 32, 128}) {
    REQUIRE_THAT(answer_to(Picture{set_inside_square(side)}), is_right());
  }
  REQUIRE_THAT(answer_to(Picture{{140, 130, -7, -7, 0.1F, 8}}), is_right());
  // This border has dwell 2, and the pixels just beyond its corners have dwell 1.
  REQUIRE_THAT(answer_to(Picture{{16, 16, -11.1F, -11.1F, 1.48F, 8}, 1.0F / 16}), is_right());
}

TEST_CASE("draws large images, and takes the most iterations", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Picture{whole_set(4096, 3, 20)}), is_right());
  REQUIRE_THAT(answer_to(Picture{whole_set(3, 4096, 20)}), is_right());
  REQUIRE_THAT(answer_to(Picture{whole_set(9, 7, 8192)}), is_right());
  // Inside the set, so that a flat tile has the highest dwell.
  REQUIRE_THAT(answer_to(Picture{{5, 4, -0.1F, -0.1F, 0.01F, 8192}}), is_right());
  REQUIRE_THAT(answer_to(Picture{whole_set(531, 300, 50)}), is_right());
  REQUIRE_THAT(answer_to(Picture{set_inside_square(512)}), is_right());
  // A view with detail nearly everywhere, so that most tiles get a launch.
  REQUIRE_THAT(answer_to(Picture{{4096, 4096, -0.76F, 0.09F, 1e-5F, 300}}), is_right());
}

TEST_CASE("refines mixed tiles in child grids", "[build]") {
  const auto children = children_on(Picture{whole_set(100, 70, 20)});
  REQUIRE_THAT(
      at_least(children, 1, "Let a kernel that finds a mixed tile launch a grid for its parts."),
      is_met());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Picture{whole_set(100, 70, 20)}), is_right());
}

TEST_CASE("spares the inside of flat tiles", "[efficiency]") {
  // Nearly all inside the set, but with its edge across one corner.
  constexpr View kView{128, 128, -0.2F, -0.09F, 0.0037F, 300};
  const SimReport counts = counts_on(Picture{kView});
  const auto thread_instructions = [](const Counts& c) { return c.active_lanes; };
  const std::uint64_t baseline = thread_instructions(baseline_counts_on(Picture{kView}).total());
  REQUIRE_THAT(at_most(counts, thread_instructions, baseline * 2 / 3, "thread instructions",
                       "Test a tile's border first, and compute nothing inside a flat one."),
               is_met());
}

TEST_CASE("beats computing every pixel", "[speed]") {
  REQUIRE_THAT(speed_on(Picture{whole_set(4096, 4096, 8192)}), meets_gate());
}
