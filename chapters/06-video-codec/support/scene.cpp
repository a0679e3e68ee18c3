#include "scene.hpp"

#include <array>
#include <cmath>
#include <cstdlib>

#include "base/parallel.hpp"
#include "harness/values.hpp"

namespace kernelcraft::video {
namespace {

constexpr int kTile = 512;  // the texture repeats after this many pixels

// The `index`th number of a key, from `lowest` to `highest`.
int drawn(std::uint64_t key, int index, int lowest, int highest) {
  return whole_numbers(lowest, highest).at<int>(key, index);
}

// Adds random heights at the corners of square cells, blended in between.
void add_hills(std::vector<std::int16_t>& texture, int cell, int height) {
  const int cells = kTile / cell;
  std::vector<int> corners(cells * cells);
  for (int i = 0; i < cells * cells; ++i) corners[i] = drawn(cell, i, -height, height);
  for (int y = 0; y < kTile; ++y) {
    const int* upper = &corners[y / cell * cells];
    const int* lower = &corners[(y / cell + 1) % cells * cells];
    const auto down = [&](int i) { return upper[i] * (cell - y % cell) + lower[i] * (y % cell); };
    for (int i = 0; i < cells; ++i) {
      const int left = down(i);
      const int right = down((i + 1) % cells);
      for (int x = 0; x < cell; ++x) {
        std::int16_t& value = texture[y * kTile + i * cell + x];
        value = static_cast<std::int16_t>(value + (left * (cell - x) + right * x) / (cell * cell));
      }
    }
  }
}

const std::int16_t* texture_row(int y) {
  static const std::vector<std::int16_t> texture = [] {
    std::vector<std::int16_t> values(kTile * kTile);
    add_hills(values, 64, 48);
    add_hills(values, 16, 32);
    add_hills(values, 4, 28);
    return values;
  }();
  return &texture[(y & (kTile - 1)) * kTile];
}

// Rises and falls by 1 a step, between -8 and 8.
int wave(int step) { return std::abs(step % 32 - 16) - 8; }

// The background, or a disc, at one moment.
struct Layer {
  int x = 0;  // of its centre
  int y = 0;
  int radius = 0;
  int contrast = 0;  // in quarters. That of the discs drives them into black and white
  int patch = 0;     // which part of the texture it shows
  std::array<int, 3> colour{};
};

Layer layer_at(const Scene& scene, int number, int time) {
  const std::uint64_t layout = random_bits(scene.layout, number);
  const std::uint64_t motion = random_bits(scene.motion, number);
  const bool is_disc = number > 0;
  const int largest = std::clamp(std::min(scene.width, scene.height) / 4, 4, 100);

  Layer layer;
  layer.radius = is_disc ? drawn(layout, 0, largest / 2, largest) : 0;
  layer.contrast = is_disc ? 10 : 4;
  layer.patch = drawn(layout, 1, 0, kTile - 1);
  const auto place = [&](int axis, int size) {
    const int speed =
        drawn(motion, axis, 3, is_disc ? 14 : 10) * (2 * drawn(motion, 2 + axis, 0, 1) - 1);
    const int moved = drawn(layout, 2 + axis, 0, size - 1) + speed * time;
    const int lap = size + 2 * layer.radius;  // a disc leaves at one side and returns at the other
    return is_disc ? ((moved + layer.radius) % lap + lap) % lap - layer.radius : moved;
  };
  layer.x = place(0, scene.width);
  layer.y = place(1, scene.height);
  for (int c = 0; c < 3; ++c) {
    layer.colour[c] = 128 + (is_disc ? drawn(layout, 4 + c, -50, 50) : 0) +
                      3 * wave(drawn(layout, 7 + c, 0, 31) + time);
  }
  return layer;
}

// One row of one component. `scale` is 1 for luma and 2 for chroma.
void paint_row(std::span<int> row, const Layer& layer, int component, int y, int scale) {
  const int down = y * scale - layer.y;
  int first = 0;
  auto end = static_cast<int>(row.size());
  if (layer.radius > 0) {
    if (std::abs(down) >= layer.radius) return;
    const auto half = static_cast<int>(std::sqrt(layer.radius * layer.radius - down * down));
    first = std::max(first, (layer.x - half) / scale);
    end = std::min(end, (layer.x + half) / scale);
  }
  const std::int16_t* texture = texture_row(down + layer.patch + 170 * component);
  const int contrast = layer.contrast / scale;
  for (int x = first; x < end; ++x) {
    row[x] = layer.colour[component] + contrast * texture[(x * scale - layer.x) & (kTile - 1)] / 4;
  }
}

}  // namespace

Picture Scene::picture(int time) const {
  std::vector<Layer> layers(3 + width * height / 80000);
  for (std::size_t i = 0; i < layers.size(); ++i)
    layers[i] = layer_at(*this, static_cast<int>(i), time);
  const std::uint64_t noise = random_bits(time == 0 ? layout : motion, time);

  Picture result(width, height);
  parallel_ranges(height, 64, [&](std::size_t begin, std::size_t end) {
    for (int component = 0; component < 3; ++component) {
      const PlaneOf<std::uint8_t> plane = result.plane(component);
      std::vector<int> row(plane.width);
      for (int y = static_cast<int>(begin) / plane.step; y < static_cast<int>(end) / plane.step;
           ++y) {
        for (const Layer& layer : layers) paint_row(row, layer, component, y, plane.step);
        for (int x = 0; x < plane.width; ++x) {
          const int speck = drawn(noise + component, y * plane.width + x, -grain, grain);
          plane.at(x, y) = std::clamp(row[x] + speck, 0, 255);
        }
      }
    }
  });
  return result;
}

}  // namespace kernelcraft::video
