#include <algorithm>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(brighten)> kBrighten{"brighten"};

constexpr int kLongestSide = 65535;

// Rows start at multiples of this many floats.
constexpr std::size_t kLeastAlignment = 4;
constexpr std::size_t kUsualAlignment = 128;  // 512 bytes, as from cudaMallocPitch

// The image with `extra` more steps of padding than it needs to have some.
Shape padded(Extent image, std::size_t alignment, std::size_t extra) {
  const auto rows = static_cast<std::size_t>(image.rows);
  const auto cols = static_cast<std::size_t>(image.cols);
  return {rows, cols, (cols / alignment + 1 + extra) * alignment};
}

struct Brighten : Problem {
  Extent image;
  Input<float> in;
  Output<float> out;

  Brighten(Extent extent, Shape in_shape, Shape out_shape)
      : Problem(fmt::format("width = {}, height = {}, in_pitch = {}, out_pitch = {}", extent.cols,
                            extent.rows, in_shape.pitch * sizeof(float),
                            out_shape.pitch * sizeof(float))),
        image(extent),
        in(*this, "in", in_shape, signed_reals()),
        out(*this, "out", out_shape) {
    in.must_be_read_whole();
  }
  Brighten(Extent extent, std::size_t alignment)
      : Brighten(extent, padded(extent, alignment, 0), padded(extent, alignment, 1)) {}

  float gain() const { return 1.25F + static_cast<float>(random_number() % 1024) / 512; }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kBrighten.in(answer)(in.data(), in.pitch_bytes(), out.data(), out.pitch_bytes(), image.cols,
                         image.rows, gain(), stream);
  }
  // One multiplication has one right result, so there is no tolerance.
  Fault verify() const override {
    const float factor = gain();
    return out.compare([&](std::size_t row, std::size_t col) { return factor * in(row, col); });
  }
  Work work() const override {
    return Work::bytes(2 * out.shape().elements() * sizeof(float), out.shape().elements());
  }
};

// Square blocks with the row on x would be fast enough, and only hide the mistake.
Outcome warps_run_along_rows(const SimReport& counts, std::size_t width) {
  for (const SimReport::Line& line : counts.lines) {
    for (const WarpRequest& request : line.costliest) {
      if (request.is_shared || !request.is_store) continue;
      const auto &first = request.addresses.at(0), &second = request.addresses.at(1);
      if (!first || !second) continue;
      if (std::max(*first, *second) - std::min(*first, *second) < width * sizeof(float)) continue;
      return {fmt::format(
          "At {}, neighbouring threads of a warp store into different rows.\nthreadIdx.x varies "
          "fastest among threads, so it should choose the column.",
          line.place)};
    }
  }
  return {};
}

}  // namespace

TEST_CASE("brightens small images of awkward shapes", "[correctness]") {
  for (const Extent image : edge_extents()) {
    REQUIRE_THAT(answer_to(Brighten{image, kLeastAlignment}), is_right());
  }
}

TEST_CASE("copes with an output that has no padding", "[correctness]") {
  const Extent image{37, 52};
  const Shape dense(image.rows, image.cols);
  REQUIRE_THAT(answer_to(Brighten{image, padded(image, kUsualAlignment, 0), dense}), is_right());
}

TEST_CASE("brightens large images", "[correctness][large]") {
  for (const Extent image : {Extent{1000, 1531}, {kLongestSide, 3}, {3, kLongestSide}}) {
    REQUIRE_THAT(answer_to(Brighten{image, kLeastAlignment}), is_right());
  }
  REQUIRE_THAT(answer_to(Brighten{{2, 5}, 1 << 22}), is_right());  // a pitch of more than 24 bits
  // With its padding, out is just under 2 GiB in both of these.
  for (const Extent image : {Extent{kLongestSide, 8060}, {8176, kLongestSide}}) {
    REQUIRE_THAT(answer_to(Brighten{image, kUsualAlignment}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Brighten{{70, 100}, kLeastAlignment}), is_right());
}

TEST_CASE("uses whole sectors", "[efficiency]") {
  const SimReport counts = counts_on(Brighten{{256, 512}, kUsualAlignment});
  REQUIRE_THAT(sectors_within(counts, 2), is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("runs its warps along the rows (required)", "[efficiency]") {
  constexpr Extent kImage{64, 512};
  REQUIRE_THAT(warps_run_along_rows(counts_on(Brighten{kImage, kUsualAlignment}), kImage.cols),
               is_met());
}

TEST_CASE("beats the row on x", "[speed]") {
  constexpr int kWidth = 6100;
  const auto height = static_cast<int>(streaming_items(2 * sizeof(float) * kWidth, 32));
  REQUIRE_THAT(speed_on(Brighten{{height, kWidth}, kUsualAlignment}), meets_gate());
}
