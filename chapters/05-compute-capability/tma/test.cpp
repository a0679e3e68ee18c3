#include <algorithm>
#include <vector>

#include "../support/sample.hpp"
#include "../support/tensor_loads.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(blur)> kBlur{"blur"};

struct Blur : Problem {
  int width;
  int height;
  int pitch;
  Shape image{std::size_t(height), std::size_t(width), std::size_t(pitch)};
  Input<std::uint8_t> in{*this, "in", image, whole_numbers(0, 255)};
  // A store by the TMA is clipped only at a multiple of 16 bytes, so that much padding is the
  // answer's.
  Output<std::uint8_t> out{
      *this, "out", {image.rows, std::size_t(least_pitch(width)), image.pitch}};

  static int least_pitch(int width) { return (width + 15) / 16 * 16; }

  Blur(int cols, int rows, int spare_bytes = 0)
      : Problem(fmt::format("width = {}, height = {}, pitch = {}", cols, rows,
                            least_pitch(cols) + spare_bytes)),
        width(cols),
        height(rows),
        pitch(least_pitch(cols) + spare_bytes) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kBlur.in(answer)(in.data(), out.data(), width, height, pitch, stream);
  }
  int pixel(int row, int col) const {
    return row >= 0 && row < height && col >= 0 && col < width ? in(row, col) : 0;
  }
  int blurred(int row, int col) const {
    const auto across = [&](int y) {
      return pixel(y, col - 1) + 2 * pixel(y, col) + pixel(y, col + 1);
    };
    return (across(row - 1) + 2 * across(row) + across(row + 1) + 8) / 16;
  }
  // Of a huge image, the oracle takes a sample of whole rows.
  Fault verify() const override {
    const Sample sample(height, image.elements() > 10000000 ? 300 : height + 1, random_number());
    std::vector<char> is_checked(height);
    for (int row = 0; row < height; ++row) is_checked[row] = char(sample.has(row));
    return out.compare([&](std::size_t row, std::size_t col) -> Approximately {
      if (is_checked[row] == 0 || col >= image.cols) return {0, 255};
      return {double(blurred(int(row), int(col))), 0};
    });
  }
  Work work() const override { return Work::bytes(2 * image.elements()); }
};

// The call before it has read the same memory as an image of another shape.
struct SecondBlur : Blur {
  int earlier_width, earlier_height, earlier_pitch;
  Output<std::uint8_t> earlier_out{*this, "the earlier call's out", image.elements_with_padding()};

  SecondBlur(int cols, int rows, int row_bytes)
      : Blur(48, 9, 16), earlier_width(cols), earlier_height(rows), earlier_pitch(row_bytes) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    // An earlier problem may have had this address, and left a map of the right shape behind.
    kBlur.in(answer)(in.data(), earlier_out.data(), 16, 1, 16, stream);
    kBlur.in(answer)(in.data(), earlier_out.data(), earlier_width, earlier_height, earlier_pitch,
                     stream);
    Blur::call(answer, stream);
  }
};

}  // namespace

TEST_CASE("blurs small images of awkward shapes", "[correctness]") {
  REQUIRE_THAT(answer_to(Blur{100, 70}), is_right());
  REQUIRE_THAT(answer_to(Blur{1, 1}), is_right());
  REQUIRE_THAT(answer_to(Blur{256, 128}), is_right());
  REQUIRE_THAT(answer_to(Blur{259, 3, 48}), is_right());
  REQUIRE_THAT(answer_to(Blur{15, 259, 16}), is_right());
  REQUIRE_THAT(answer_to(Blur{0, 5, 16}), is_right());
  REQUIRE_THAT(answer_to(Blur{5, 0}), is_right());
}

TEST_CASE("blurs the same memory in another shape", "[correctness]") {
  INFO("A tensor map that is kept fits only while the address and all three sizes stay the same.");
  REQUIRE_THAT(answer_to(SecondBlur{32, 9, 64}), is_right());
  REQUIRE_THAT(answer_to(SecondBlur{48, 8, 64}), is_right());
  REQUIRE_THAT(answer_to(SecondBlur{48, 9, 48}), is_right());
}

TEST_CASE("blurs large images", "[correctness][large]") {
  constexpr int kLongest = 32768;
  REQUIRE_THAT(answer_to(Blur{1531, 500, 32}), is_right());
  REQUIRE_THAT(answer_to(Blur{kLongest, 3}), is_right());
  REQUIRE_THAT(answer_to(Blur{3, kLongest}), is_right());
  REQUIRE_THAT(answer_to(Blur{kLongest, kLongest}), is_right());
  REQUIRE_THAT(answer_to(Blur{160, 2, (1 << 29) - 160}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Blur{100, 70}), is_right());
}

TEST_CASE("leaves the loading to the TMA (required)", "[efficiency]") {
  constexpr int kWidth = 512;
  constexpr int kHeight = 256;
  const std::uint64_t loaded = bytes_loaded_through_maps(counts_on(Blur{kWidth, kHeight}));
  Outcome outcome;
  if (loaded < std::uint64_t{kWidth} * kHeight) {
    outcome.fault =
        fmt::format("Only {} bytes are loaded through a tensor map, and the image has {}.", loaded,
                    kWidth * kHeight);
  }
  REQUIRE_THAT(outcome, is_met());
}

TEST_CASE("beats loading pixel by pixel", "[speed]") {
  constexpr int kWidth = 16000;
  const auto height = static_cast<int>(streaming_items(std::size_t{4} * kWidth, 128));
  REQUIRE_THAT(speed_on(Blur{kWidth, height}), meets_gate());
}
