#include <algorithm>
#include <cmath>

#include "../support/colour.hpp"
#include "../support/nv12_buffers.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(scale_convert)> kScaleConvert{"scale_convert"};

constexpr ColourSpace kSpace(709, false);

// Room for a rounding to bytes between the two steps, and for positions that are floats.
constexpr double kTolerance = 3;

// The two source pixels on either side of an output pixel, along one axis.
struct Taps {
  std::size_t first = 0;
  std::size_t second = 0;
  double weight = 0;  // of the second
};

// Where an output pixel lies in the source: the contract's way, or a well-known wrong one.
using Placement = double (*)(double index, double in_size, double out_size);

double by_centres(double index, double in_size, double out_size) {
  return (index + 0.5) * in_size / out_size - 0.5;
}
double by_corners(double index, double in_size, double out_size) {
  return index * in_size / out_size;
}
double by_nearest(double index, double in_size, double out_size) {
  return std::round(by_centres(index, in_size, out_size));
}

// Of `pictures` that follow each other along this axis.
std::vector<Taps> taps_along(int in_size, int out_size, Placement place, int pictures = 1) {
  std::vector<Taps> all;
  for (int index = 0; index < pictures * out_size; ++index) {
    const int start = index / out_size * in_size;
    const double position =
        start + std::clamp(place(index % out_size, in_size, out_size), 0.0, in_size - 1.0);
    const auto first = static_cast<std::size_t>(position);
    all.push_back({first, std::min<std::size_t>(first + 1, start + in_size - 1),
                   position - std::floor(position)});
  }
  return all;
}

template <class Sample>
double blend(const Taps& x, const Taps& y, const Sample& sample) {
  const auto along = [&](std::size_t row) {
    return (1 - x.weight) * sample(row, x.first) + x.weight * sample(row, x.second);
  };
  return (1 - y.weight) * along(y.first) + y.weight * along(y.second);
}

struct Scale : Problem {
  Extent from;
  Extent to;
  int pictures;  // one below the other in the buffers, and each with a call of its own
  Nv12Input in;
  Output<std::uint8_t> rgb;

  Scale(Extent source, Extent target, std::size_t alignment, std::size_t extra = 0, int count = 1)
      : Problem(fmt::format("{} x {} to {} x {}{}", source.cols, source.rows, target.cols,
                            target.rows, count == 1 ? "" : fmt::format(", {} pictures", count))),
        from(source),
        to(target),
        pictures(count),
        in(*this, pitched(count * source.rows, source.cols, alignment, extra)),
        rgb(*this, "rgb", pitched(count * target.rows, 3 * target.cols, alignment, extra)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    for (int picture = 0; picture < pictures; ++picture) {
      const std::size_t luma_start = in.pitch() * from.rows * picture;
      kScaleConvert.in(answer)(in.luma.data() + luma_start, in.chroma.data() + luma_start / 2,
                               in.pitch(), from.cols, from.rows,
                               rgb.data() + rgb.pitch_bytes() * to.rows * picture,
                               rgb.pitch_bytes(), to.cols, to.rows, stream);
    }
  }

  double blend_then_convert(const Taps& x, const Taps& y, std::size_t channel) const {
    return kSpace.channel(channel, blend(x, y, [&](auto row, auto col) { return in.y(row, col); }),
                          blend(x, y, [&](auto row, auto col) { return in.u(row, col); }),
                          blend(x, y, [&](auto row, auto col) { return in.v(row, col); }));
  }
  double convert_then_blend(const Taps& x, const Taps& y, std::size_t channel) const {
    return blend(x, y, [&](auto row, auto col) {
      return kSpace.channel(channel, in.y(row, col), in.u(row, col), in.v(row, col));
    });
  }

  // The two orders differ where a channel is clamped, and either is right.
  Fault differs_from(Placement place) const {
    const std::vector<Taps> xs = taps_along(from.cols, to.cols, place);
    const std::vector<Taps> ys = taps_along(from.rows, to.rows, place, pictures);
    const auto compare = [&](auto order) {
      return rgb.compare([&](std::size_t row, std::size_t byte) {
        const double exact = (this->*order)(xs[byte / 3], ys[row], byte % 3);
        return Approximately{rounded_channel(exact), kTolerance};
      });
    };
    const Fault fault = compare(&Scale::blend_then_convert);
    return fault && compare(&Scale::convert_then_blend) ? fault : std::nullopt;
  }

  std::string what_it_computes() const {
    if (!differs_from(by_corners)) {
      return "The output is what position = index * step gives. That lines up the pixels' corners, "
             "and not their centres.";
    }
    if (!differs_from(by_nearest)) return "Each pixel is a copy of the nearest one, not a blend.";
    return "Column c is a byte: the red, green or blue (c % 3) of pixel c / 3. The value shown is "
           "for blending first. The output does not match converting first either.";
  }

  Fault verify() const override {
    const Fault fault = differs_from(by_centres);
    return fault ? Fault(*fault + "\n" + what_it_computes()) : fault;
  }
  Work work() const override {
    return Work::bytes(in.luma.shape().elements() * 3 / 2 + rgb.shape().elements());
  }
};

}  // namespace

TEST_CASE("shrinks pictures", "[correctness]") {
  REQUIRE_THAT(answer_to(Scale{{38, 62}, {15, 27}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{32, 64}, {16, 32}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{20, 330}, {9, 263}, kLeastAlignment, 1}), is_right());
  REQUIRE_THAT(answer_to(Scale{{70, 300}, {3, 5}, kLeastAlignment, 2}), is_right());
}

TEST_CASE("enlarges pictures, and repeats their edges", "[correctness]") {
  REQUIRE_THAT(answer_to(Scale{{10, 16}, {37, 45}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{2, 2}, {7, 130}, kLeastAlignment, 1}), is_right());
}

TEST_CASE("copes with equal, mixed and empty sizes", "[correctness]") {
  REQUIRE_THAT(answer_to(Scale{{18, 34}, {18, 34}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{6, 50}, {67, 11}, kLeastAlignment, 1}), is_right());
  for (const Extent one_side_kept : {Extent{7, 34}, Extent{18, 15}})
    REQUIRE_THAT(answer_to(Scale{{18, 34}, one_side_kept, kLeastAlignment}), is_right());
  for (const Extent target : {Extent{1, 1}, Extent{0, 5}, Extent{5, 0}}) {
    REQUIRE_THAT(answer_to(Scale{{4, 6}, target, kLeastAlignment}), is_right());
  }
}

TEST_CASE("keeps its positions exact across the longest rows and columns", "[correctness]") {
  REQUIRE_THAT(answer_to(Scale{{2, 8192}, {1, 3001}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{8190, 2}, {613, 1}, kLeastAlignment}), is_right());
}

TEST_CASE("scales large pictures", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Scale{{540, 960}, {360, 640}, kUsualAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{120, 214}, {271, 481}, kUsualAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{3000, 18}, {8192, 7}, kLeastAlignment}), is_right());
}

TEST_CASE("scales from and to the largest sizes", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Scale{{2, 8192}, {3, 8191}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{8192, 2}, {8191, 3}, kLeastAlignment}), is_right());
  REQUIRE_THAT(answer_to(Scale{{8192, 8192}, {8192, 8192}, kLargestPitch}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Scale{{64, 96}, {27, 40}, kLeastAlignment}), is_right());
}

// Two well-tuned passes come close to the gate.
TEST_CASE("stores no picture at the source's size (required)", "[efficiency]") {
  constexpr Extent kTarget{40, 320};
  const SimReport counts = counts_on(Scale{{96, 768}, kTarget, kUsualAlignment});
  const auto stored = [](const Counts& each) { return 32 * each.global_stores.ideal_cost; };
  REQUIRE_THAT(
      at_most(counts, stored, 3 * (3 * kTarget.rows * kTarget.cols), "bytes of global stores",
              "That is three times the output. Let each output pixel fetch what it needs "
              "straight from the NV12 planes."),
      is_met());
}

TEST_CASE("beats converting and then scaling", "[speed]") {
  // The contract allows no picture that is large enough to outgrow every L2 cache.
  constexpr std::size_t kBytes = 7680 * 7680 * 3 / 2 + 3200 * 3200 * 3;
  const auto pictures = static_cast<int>(streaming_items(kBytes, 1));
  REQUIRE_THAT(speed_on(Scale{{7680, 7680}, {3200, 3200}, kUsualAlignment, 0, pictures}),
               meets_gate());
}
