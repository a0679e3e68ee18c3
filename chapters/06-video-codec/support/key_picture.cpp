#include "key_picture.hpp"

#include <optional>
#include <utility>

#include "base/parallel.hpp"

namespace kernelcraft::video {
namespace {

constexpr int kRoundingDivisor = 3;  // usual for key pictures, which all later ones build on

// The sum of four neighbouring pixels, if they lie in the picture and in the slice.
using Neighbours = std::optional<int>;

Neighbours above(Plane plane, int x, int y, int slice_top) {
  if (y == slice_top) return std::nullopt;
  return plane.at(x, y - 1) + plane.at(x + 1, y - 1) + plane.at(x + 2, y - 1) +
         plane.at(x + 3, y - 1);
}

Neighbours left_of(Plane plane, int x, int y) {
  if (x == 0) return std::nullopt;
  return plane.at(x - 1, y) + plane.at(x - 1, y + 1) + plane.at(x - 1, y + 2) +
         plane.at(x - 1, y + 3);
}

Block flat_mean(Neighbours a, Neighbours b) {
  Block prediction{};
  prediction.fill(a && b ? (*a + *b + 4) >> 3 : (a.value_or(b.value_or(4 * 128)) + 2) >> 2);
  return prediction;
}

class SliceEncoder {
 public:
  SliceEncoder(const Picture& source, Picture& reconstruction, int qp, int slice_top)
      : source_(source),
        reconstruction_(reconstruction),
        luma_(qp, kRoundingDivisor),
        chroma_(chroma_qp_for(qp), kRoundingDivisor),
        slice_top_(slice_top) {}

  MacroblockLevels encode(int left, int top) {
    MacroblockLevels levels{};
    for (int i = 0; i < 16; ++i) levels.luma[i] = encode_luma(left + i % 4 * 4, top + i / 4 * 4);
    for (int c = 0; c < 2; ++c) levels.chroma[c] = encode_chroma(c + 1, left / 2, top / 2);
    return levels;
  }

 private:
  Levels encode_luma(int x, int y) {
    const Plane done = std::as_const(reconstruction_).plane(0);
    const Block prediction = flat_mean(above(done, x, y, slice_top_), left_of(done, x, y));
    const Levels levels = luma_.quantise(coefficients_at(source_.plane(0), x, y, prediction));
    reconstruct_at(reconstruction_.plane(0), x, y, prediction, luma_.dequantise(levels));
    return levels;
  }

  // Chroma looks only outside the macroblock. The upper right block prefers what is above it, and
  // the lower left one what is to its left.
  Quad<Levels> encode_chroma(int component, int left, int top) {
    const Plane done = std::as_const(reconstruction_).plane(component);
    Quad<Block> predictions{};
    Quad<Block> coefficients{};
    for (int i = 0; i < 4; ++i) {
      const int x = left + i % 2 * 4;
      const int y = top + i / 2 * 4;
      const Neighbours upper = above(done, x, top, slice_top_ / 2);
      const Neighbours side = left_of(done, left, y);
      predictions[i] =
          flat_mean(i == 2 && side ? Neighbours() : upper, i == 1 && upper ? Neighbours() : side);
      coefficients[i] = coefficients_at(source_.plane(component), x, y, predictions[i]);
    }
    const Quad<Levels> levels = chroma_.quantise(coefficients);
    coefficients = chroma_.dequantise(levels);
    for (int i = 0; i < 4; ++i) {
      reconstruct_at(reconstruction_.plane(component), left + i % 2 * 4, top + i / 2 * 4,
                     predictions[i], coefficients[i]);
    }
    return levels;
  }

  const Picture& source_;
  Picture& reconstruction_;
  Quantiser luma_;
  Quantiser chroma_;
  int slice_top_;
};

}  // namespace

EncodedPicture encode_key_picture(const Picture& source, int qp) {
  EncodedPicture result{
      {}, std::vector<MacroblockLevels>(macroblocks_in(source)), {source.width, source.height}};
  const int columns = source.width / kMacroblockSide;
  parallel_ranges(
      result.levels.size(), kSliceRows * columns, [&](std::size_t begin, std::size_t end) {
        const auto first = static_cast<int>(begin);
        SliceEncoder encoder(source, result.reconstruction, qp, first / columns * kMacroblockSide);
        for (int i = first; i < static_cast<int>(end); ++i) {
          result.levels[i] =
              encoder.encode(i % columns * kMacroblockSide, i / columns * kMacroblockSide);
        }
      });
  return result;
}

}  // namespace kernelcraft::video
