// Draws the answer's image, and beside it the same with the tiles of the subdivision.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "base/error.hpp"
#include "harness/allocation.hpp"
#include "harness/demo.hpp"
#include "harness/gif.hpp"
#include "harness/gpu.hpp"
#include "harness/simulator.hpp"
#include "tiles.hpp"

namespace kernelcraft {
namespace {

const Entry<decltype(mandelbrot)> kMandelbrot{"mandelbrot"};

constexpr const char* kFile = "mandelbrot.gif";
constexpr int kMostPixels = 4096;
constexpr int kMostDwell = 8192;

// Indices into the palette. Those below are shades for the pixels that escape.
constexpr std::uint8_t kInside = 253;
constexpr std::uint8_t kFlatEdge = 254;
constexpr std::uint8_t kMixedEdge = 255;

int parse_number(const std::string& text, const char* name, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size() && number >= 1 && number <= most) {
    return number;
  }
  throw CourseError(
      fmt::format("{} must be a whole number from 1 to {}, not '{}'.", name, most, text));
}

View view_from(const std::vector<std::string>& arguments) {
  if (arguments.size() > 2)
    throw CourseError("This demo takes at most two arguments: SIDE and MAX_DWELL.");
  int side = is_simulated() ? 384 : 1024;
  int max_dwell = is_simulated() ? 48 : 256;
  if (!arguments.empty()) side = parse_number(arguments[0], "SIDE", kMostPixels);
  if (arguments.size() == 2) max_dwell = parse_number(arguments[1], "MAX_DWELL", kMostDwell);
  return {side, side, -1.6F, -1.1F, 2.2F / static_cast<float>(side), max_dwell};
}

Palette make_palette() {
  Palette palette{};
  for (int shade = 0; shade < kInside; ++shade) {
    const double t = static_cast<double>(shade) / (kInside - 1);
    const auto channel = [&](double darkest, double power) {
      return static_cast<std::uint8_t>(std::lerp(darkest, 255.0, std::pow(t, power)));
    };
    palette[shade] = {channel(10, 1.6), channel(30, 1.0), channel(80, 0.7)};
  }
  palette[kInside] = {12, 12, 20};
  palette[kFlatEdge] = {90, 220, 130};
  palette[kMixedEdge] = {245, 150, 60};
  return palette;
}

// A wrong answer's pixels may hold anything.
std::uint8_t shade_of(int value, int max_dwell) {
  if (value >= max_dwell) return kInside;
  return static_cast<std::uint8_t>((kInside - 1) * std::log(std::max(value, 1)) /
                                   std::log(max_dwell + 1));
}

std::vector<std::uint8_t> draw(const View& view, const std::vector<int>& image,
                               const std::vector<ImageTile>& tiles) {
  std::vector<std::uint8_t> pixels(2 * image.size());
  const auto on_right = [&](int col, int row) -> std::uint8_t& {
    return pixels[(2 * row + 1) * view.width + col];
  };
  for (int row = 0; row < view.height; ++row) {
    for (int col = 0; col < view.width; ++col) {
      on_right(col, row) = pixels[2 * row * view.width + col] =
          shade_of(image[row * view.width + col], view.max_dwell);
    }
  }
  for (const ImageTile& tile : tiles) {
    const std::uint8_t edge = tile.is_flat ? kFlatEdge : kMixedEdge;
    for (int col = tile.left; col <= tile.right; ++col) on_right(col, tile.top) = edge;
    for (int row = tile.top; row <= tile.bottom; ++row) on_right(tile.left, row) = edge;
  }
  return pixels;
}

}  // namespace

int run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  const View view = view_from(arguments);
  const PendingLimit limit(PendingLimit::kRaised);
  std::vector<int> image(static_cast<std::size_t>(view.width) * view.height);
  Allocation on_device(Memory::device, image.size() * sizeof(int));
  on_device.write(0, std::as_bytes(std::span(image)));
  kMandelbrot.in(answer)(view, reinterpret_cast<int*>(on_device.data()), gpu().stream);
  wait_for_answer();
  on_device.read(0, std::as_writable_bytes(std::span(image)));

  const std::vector<ImageTile> tiles = final_tiles(view, image);
  Gif gif(2 * view.width, view.height, make_palette());
  gif.add_frame(draw(view, image, tiles));
  gif.save(kFile);

  const auto flat = std::ranges::count_if(tiles, &ImageTile::is_flat);
  fmt::print("Wrote {}. On its right, {} flat tiles are green, and {} mixed ones orange.\n", kFile,
             flat, std::ssize(tiles) - flat);
  return 0;
}

}  // namespace kernelcraft
