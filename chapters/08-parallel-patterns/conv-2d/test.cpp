#include <algorithm>
#include <atomic>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(convolve)> kConvolve{"convolve"};

struct Size {
  int images, height, width, in_channels, out_channels, filter, stride;
};

Layer layer_of(Size size) {
  const auto over_stride = [&](int side) { return (side + size.stride - 1) / size.stride; };
  return {size.images,
          size.height,
          size.width,
          over_stride(size.height),
          over_stride(size.width),
          size.in_channels,
          size.out_channels,
          size.filter,
          size.stride};
}

std::size_t product(std::size_t a, std::size_t b, std::size_t c) { return a * b * c; }

// Messages show `out` as a matrix, with a row for each pixel and a column for each channel.
struct Convolution : Problem {
  Layer layer;
  std::size_t pixels = product(layer.images, layer.out_height, layer.out_width);
  std::size_t taps = product(layer.filter, layer.filter, layer.in_channels);
  std::size_t channels = layer.out_channels;
  Input<float> in;
  Input<float> weights;
  Output<float> out{*this, "out", {pixels, channels}};

  explicit Convolution(Size size, Values in_values = signed_reals(),
                       Values weight_values = signed_reals(),
                       std::uint64_t steps_for_all_blocks = 0)
      : Problem(fmt::format("images = {}, height = {}, width = {}, in_channels = {}, out_channels "
                            "= {}, filter = {}, stride = {}",
                            size.images, size.height, size.width, size.in_channels,
                            size.out_channels, size.filter, size.stride),
                steps_for_all_blocks),
        layer(layer_of(size)),
        in(*this, "in", product(size.images, size.height, size.width) * size.in_channels,
           in_values),
        weights(*this, "weights", {taps, channels}, weight_values) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kConvolve.in(answer)(in.data(), weights.data(), out.data(), layer, stream);
  }

  // Calls visit(value, tap) for each input under a pixel's window. `tap` is its row of the weights.
  template <class Visit>
  void for_window_of(std::size_t pixel, const Visit& visit) const {
    const int line = static_cast<int>(pixel) / layer.out_width;
    const int left = static_cast<int>(pixel) % layer.out_width * layer.stride - layer.filter / 2;
    const int top = line % layer.out_height * layer.stride - layer.filter / 2;
    const int image = line / layer.out_height;
    for (int place = 0; place < layer.filter * layer.filter; ++place) {
      const int y = top + place / layer.filter;
      const int x = left + place % layer.filter;
      if (y < 0 || y >= layer.height || x < 0 || x >= layer.width) continue;
      const int first = ((image * layer.height + y) * layer.width + x) * layer.in_channels;
      for (int c = 0; c < layer.in_channels; ++c)
        visit(double{in[first + c]}, place * layer.in_channels + c);
    }
  }
  FloatSum element(std::size_t pixel, std::size_t channel) const {
    FloatSum sum;
    for_window_of(pixel, [&](double value, int tap) { sum.add(value * weights(tap, channel)); });
    return sum;
  }
  Fault verify() const override {
    return out.compare([&](auto pixel, auto k) { return element(pixel, k).within_rounding(); });
  }
  Work work() const override {
    return Work::flops(2 * pixels * taps * channels, in.bytes() + weights.bytes() + out.bytes());
  }
};

// Whole numbers whose sums stay below 2^24 are exact in any order. Where that allows it the inputs
// have 12 bits, one more than half precision and TF32 can hold.
struct ExactConvolution : Convolution {
  static Values inputs_for(Size size) {
    const int most = std::min(4095, (1 << 24) / (size.filter * size.filter * size.in_channels));
    return whole_numbers(-most, most);
  }
  explicit ExactConvolution(Size size, std::uint64_t steps_for_all_blocks = 0)
      : Convolution(size, inputs_for(size), whole_numbers(-1, 1), steps_for_all_blocks) {}

  Fault verify() const override {
    return out.compare([&](auto pixel, auto k) { return element(pixel, k).value(); });
  }
};

// Too much work to repeat on the host. A random mix of a pixel's channels must equal its window
// times the same mix of the weights, which takes one channel's work to test (Freivalds' check).
struct TimedConvolution : ExactConvolution {
  using ExactConvolution::ExactConvolution;

  Fault verify() const override {
    const std::uint64_t key = random_number();
    const auto mix_of = [&](const auto& matrix, std::size_t row) {
      double sum = 0;
      for (std::size_t k = 0; k < channels; ++k)
        sum += whole_numbers(1, 1000).at<double>(key, k) * matrix[row * channels + k];
      return sum;
    };
    std::vector<double> mixed_weights(taps);
    for (std::size_t tap = 0; tap < taps; ++tap) mixed_weights[tap] = mix_of(weights, tap);

    const std::vector<float> found = out.values();
    std::atomic<std::size_t> wrong_pixel = pixels;
    parallel_for(pixels, [&](std::size_t pixel) {
      double expected = 0;
      for_window_of(pixel, [&](double value, int tap) { expected += value * mixed_weights[tap]; });
      if (mix_of(found, pixel) != expected) wrong_pixel = pixel;
    });
    if (wrong_pixel == pixels) return std::nullopt;
    return fmt::format("some channel of output pixel {} is wrong.", wrong_pixel.load());
  }
};

// A workspace may be kept from call to call, so the watch begins with the first call of all.
Fault allocation_seen;

struct WatchedConvolution : Convolution {
  using Convolution::Convolution;

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch;
    Convolution::call(answer, stream);
    for (const RuntimeLog::Step& step : watch.log().steps) {
      if (step.error != cudaErrorMemoryAllocation) continue;
      allocation_seen = fmt::format(
          "The answer calls {}.\nIt needs no memory of its own: work out where an element of the "
          "patch matrix is in the image when you load it into a tile.",
          step.what);
    }
  }
};

}  // namespace

TEST_CASE("convolves with every filter and stride", "[correctness]") {
  for (const int filter : {3, 1, 5, 7}) {
    for (const int stride : {1, 2})
      REQUIRE_THAT(answer_to(WatchedConvolution{{2, 5, 6, 3, 5, filter, stride}}), is_right());
  }
}

TEST_CASE("convolves images that are smaller than the filter, and none", "[correctness]") {
  const std::vector<Size> sizes{
      {1, 1, 1, 1, 1, 1, 1}, {3, 1, 2, 2, 3, 7, 1}, {2, 9, 1, 1, 4, 5, 2}, {0, 4, 4, 8, 8, 3, 1}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Convolution{size}), is_right());
}

// Round numbers of channels invite vector loads, which the others must not get.
TEST_CASE("convolves several tiles of pixels and of channels", "[correctness]") {
  const std::vector<Size> sizes{{3, 7, 13, 5, 67, 3, 1},  {2, 9, 8, 16, 36, 3, 1},
                                {1, 6, 9, 32, 16, 3, 2},  {1, 3, 5, 8, 260, 1, 1},
                                {1, 4, 3, 16, 258, 1, 1}, {1, 8, 16, 12, 8, 3, 1}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Convolution{size}), is_right());
}

TEST_CASE("convolves the largest layers", "[correctness][large]") {
  // Nearly the longest sum. A power of two of channels would hide an inexact division by them.
  REQUIRE_THAT(answer_to(ExactConvolution{{1, 4, 5, 1000, 8, 7, 1}, 60'000'000}), is_right());
  const std::vector<Size> sizes{
      {64, 4096, 4096, 1, 1, 3, 1}, {1024, 32, 32, 1, 1024, 1, 1}, {1, 1024, 1024, 1024, 4, 1, 2}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(ExactConvolution{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Convolution{{2, 9, 8, 8, 12, 3, 1}}), is_right());
}

TEST_CASE("stores no patch matrix", "[build]") {
  counts_on(WatchedConvolution{{2, 9, 8, 8, 12, 3, 1}});
  REQUIRE_THAT(Outcome{allocation_seen}, is_right());
}

TEST_CASE("uses each loaded value several times", "[efficiency]") {
  constexpr Size kSize{1, 8, 32, 16, 256, 3, 1};
  constexpr std::size_t kWarpMultiplyAdds = std::size_t{8} * 32 * (3 * 3 * 16) * 256 / 32;
  const auto loads = [](const Counts& c) {
    return c.global_loads.requests + c.shared_loads.requests;
  };
  REQUIRE_THAT(at_most(counts_on(ExactConvolution{kSize}), loads, kWarpMultiplyAdds * 4 / 5,
                       "warp-wide loads",
                       "With several channels of several pixels in a thread's registers, one load "
                       "feeds several multiply-adds."),
               is_met());
}

TEST_CASE("beats one thread for each output", "[speed]") {
  const int images = (gpu().multiprocessors + 1) / 2;
  REQUIRE_THAT(speed_on(TimedConvolution{{images, 32, 32, 256, 256, 3, 1}}), meets_gate());
}
