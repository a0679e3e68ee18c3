#include <algorithm>

#include "../support/colour.hpp"
#include "../support/nv12_buffers.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(nv12_to_rgb)> kNv12ToRgb{"nv12_to_rgb"};

struct Coding {
  int standard = 709;
  bool full_range = false;

  std::string name() const {
    return fmt::format("BT.{}, {} range", standard, full_range ? "full" : "limited");
  }
};

constexpr std::array<Coding, 4> kCodings{{{709, false}, {601, false}, {709, true}, {601, true}}};
constexpr std::array kChannels{"red", "green", "blue"};
constexpr double kTolerance = 1;
constexpr const char* kColumnsAreBytes = "Columns count bytes, and a pixel has three.";

// One way to read the input: the right one, or a well-known wrong one.
struct Reading {
  Coding coding;
  bool swaps_u_and_v = false;
  bool swaps_red_and_blue = false;
};

struct Convert : Problem {
  Extent size;
  Coding coding;
  Nv12Input in;
  Output<std::uint8_t> rgb;

  Convert(Extent extent, Coding how, Shape in_shape, Shape rgb_shape)
      : Problem(fmt::format("width = {}, height = {}, in_pitch = {}, rgb_pitch = {}, {}",
                            extent.cols, extent.rows, in_shape.pitch, rgb_shape.pitch, how.name())),
        size(extent),
        coding(how),
        in(*this, in_shape),
        rgb(*this, "rgb", rgb_shape) {}
  Convert(Extent extent, Coding how, std::size_t alignment, std::size_t extra = 0)
      : Convert(extent, how, pitched(extent.rows, extent.cols, alignment, extra),
                pitched(extent.rows, 3 * extent.cols, alignment, extra)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kNv12ToRgb.in(answer)(in.luma.data(), in.chroma.data(), in.pitch(), rgb.data(),
                          rgb.pitch_bytes(), size.cols, size.rows, coding.standard,
                          coding.full_range, stream);
  }

  Fault differs_from(const Reading& reading) const {
    const ColourSpace space(reading.coding.standard, reading.coding.full_range);
    return rgb.compare([&](std::size_t row, std::size_t byte) {
      const std::size_t col = byte / 3;
      const std::size_t channel = reading.swaps_red_and_blue ? 2 - byte % 3 : byte % 3;
      int u = in.u(row, col);
      int v = in.v(row, col);
      if (reading.swaps_u_and_v) std::swap(u, v);
      return Approximately{rounded_channel(space.channel(channel, in.y(row, col), u, v)),
                           kTolerance};
    });
  }

  // The inputs are random, so a learner who wants to redo the sum by hand needs to be told them.
  std::string first_wrong_pixel() const try {
    if (rgb.is_huge()) return kColumnsAreBytes;
    const ColourSpace space(coding.standard, coding.full_range);
    const std::vector<std::uint8_t> found = rgb.values();
    for (int row = 0; row < size.rows; ++row) {
      for (int byte = 0; byte < 3 * size.cols; ++byte) {
        const int col = byte / 3;
        const int y = in.y(row, col);
        const int u = in.u(row, col);
        const int v = in.v(row, col);
        const Approximately right{rounded_channel(space.channel(byte % 3, y, u, v)), kTolerance};
        if (right.accepts(found[row * rgb.pitch_bytes() + byte])) continue;
        return fmt::format(
            "Columns count bytes, so that is the {} of pixel {}, with Y = {}, U = {} and V = {}.",
            kChannels.at(byte % 3), col, y, u, v);
      }
    }
    return "";
  } catch (const Buffer::OnlyPartlyKnown&) {
    return kColumnsAreBytes;
  }

  std::string what_it_computes() const {
    for (const Coding& other : kCodings) {
      if (!differs_from({other})) return fmt::format("The output is right for {}.", other.name());
    }
    if (!differs_from({.coding = coding, .swaps_u_and_v = true})) return "U and V are swapped.";
    if (!differs_from({.coding = coding, .swaps_red_and_blue = true})) {
      return "Red and blue are swapped.";
    }
    return first_wrong_pixel();
  }

  Fault verify() const override {
    const Fault fault = differs_from({coding});
    return fault ? Fault(*fault + "\n" + what_it_computes()) : fault;
  }
  Work work() const override { return Work::bytes(rgb.shape().elements() * 3 / 2); }
};

}  // namespace

TEST_CASE("converts each standard in each range", "[correctness]") {
  for (const Coding coding : kCodings) {
    REQUIRE_THAT(answer_to(Convert{{32, 64}, coding, kLeastAlignment}), is_right());
  }
}

TEST_CASE("converts pictures of awkward sizes, with and without padding", "[correctness]") {
  constexpr std::array<Extent, 12> kSizes{{{2, 2},
                                           {0, 0},
                                           {0, 6},
                                           {6, 0},
                                           {2, 6},
                                           {34, 30},
                                           {18, 44},
                                           {6, 136},
                                           {10, 258},
                                           {4, 522},
                                           {2, 1038},
                                           {262, 10}}};
  for (std::size_t i = 0; i < kSizes.size(); ++i) {
    REQUIRE_THAT(answer_to(Convert{kSizes.at(i), kCodings.at(i % 4), kLeastAlignment, i % 3}),
                 is_right());
  }
}

TEST_CASE("converts large pictures", "[correctness][large]") {
  constexpr std::array<Extent, 3> kSizes{{{722, 1278}, {6, 16384}, {32768, 2}}};
  for (std::size_t i = 0; i < kSizes.size(); ++i) {
    REQUIRE_THAT(answer_to(Convert{kSizes.at(i), kCodings.at(i), kLeastAlignment}), is_right());
  }
}

TEST_CASE("converts the largest picture, whose rows span over 4 GiB", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Convert{{32768, 16384}, kCodings.back(), kLargestPitch}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Convert{{64, 96}, {}, kLeastAlignment}), is_right());
}

TEST_CASE("moves several bytes with each load and store", "[efficiency]") {
  constexpr Extent kSize{64, 1024};
  const SimReport counts = counts_on(Convert{kSize, {}, kUsualAlignment});
  const auto requests = [](const Counts& each) {
    return each.global_loads.requests + each.global_stores.requests;
  };
  REQUIRE_THAT(at_most(counts, requests, kSize.rows * kSize.cols / 32 * 5 / 2,
                       "warp-wide global loads and stores",
                       "One that moves a byte for each lane takes as long to issue as one that "
                       "moves four. Give each thread several pixels, and move whole words."),
               is_met());

  constexpr int kLeastSectors = 3 * kSize.rows * kSize.cols / 32;
  const auto sectors = [](const Counts& each) { return each.global_stores.cost; };
  REQUIRE_THAT(at_most(counts, sectors, kLeastSectors * 7 / 2, "stores to sectors",
                       "A thread should store its part of a row in at most three pieces. If yours "
                       "seems to, the compiler may have split a uchar4: store an unsigned."),
               is_met());
}

TEST_CASE("beats a thread for each pixel", "[speed]") {
  constexpr int kWidth = 7680;
  constexpr int kMostRows = 32768;
  const auto height = static_cast<int>(streaming_items(kWidth * 9 / 2, 16));
  REQUIRE_THAT(speed_on(Convert{{std::min(height, kMostRows), kWidth}, {}, kUsualAlignment}),
               meets_gate());
}
