#include "inter_picture.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "cavlc.hpp"

namespace kernelcraft::video {
namespace {

constexpr std::size_t kMacroblocksAtOnce = 256;  // for one thread

Block predict_luma(Plane reference, int left, int top, Vector vector) {
  Block prediction{};
  for (int i = 0; i < 16; ++i) {
    prediction[i] = reference.clamped(left + i % 4 + vector.x, top + i / 4 + vector.y);
  }
  return prediction;
}

// Chroma moves half as far, so an odd vector points between two samples.
Block predict_chroma(Plane reference, int left, int top, Vector vector) {
  Block prediction{};
  for (int i = 0; i < 16; ++i) {
    const int x = left + i % 4 + (vector.x >> 1);
    const int y = top + i / 4 + (vector.y >> 1);
    const int next_x = x + (vector.x & 1);
    const int next_y = y + (vector.y & 1);
    prediction[i] = (reference.clamped(x, y) + reference.clamped(next_x, y) +
                     reference.clamped(x, next_y) + reference.clamped(next_x, next_y) + 2) >>
                    2;
  }
  return prediction;
}

template <class Job>
void for_each_macroblock(const Picture& picture, const Job& job) {
  const int columns = picture.width / kMacroblockSide;
  parallel_ranges(macroblocks_in(picture), kMacroblocksAtOnce,
                  [&](std::size_t begin, std::size_t end) {
                    for (auto i = static_cast<int>(begin); i < static_cast<int>(end); ++i) {
                      job(i, i % columns * kMacroblockSide, i / columns * kMacroblockSide);
                    }
                  });
}

bool is_too_large(const Levels& levels) {
  return std::ranges::any_of(levels, [](int level) { return std::abs(level) > kLargestLevel; });
}

// Most blocks are empty, and need no arithmetic.
bool is_codable(const Levels& levels, const Quantiser& quantiser) {
  return levels == Levels{} ||
         (!is_too_large(levels) && fits_16_bits(quantiser.dequantise(levels)));
}

bool is_codable(const Quad<Levels>& levels, const Quantiser& quantiser) {
  return levels == Quad<Levels>{} ||
         (std::ranges::none_of(levels, is_too_large) &&
          std::ranges::all_of(quantiser.dequantise(levels), fits_16_bits));
}

Fault first_uncodable(const CodedPicture& coded, Qps qps, std::size_t begin, std::size_t end) {
  const Quantiser luma(qps.luma);
  const Quantiser chroma(qps.chroma);
  for (std::size_t i = begin; i < end; ++i) {
    if (const Vector vector = coded.vectors[i]; !is_within_reach(vector)) {
      return fmt::format(
          "macroblock {} has the vector ({}, {}), but each part must be from {} to {}. Was it "
          "written?",
          i, vector.x, vector.y, -kReach, kReach - 1);
    }
    for (int block = 0; block < 24; ++block) {
      const MacroblockLevels& levels = coded.levels[i];
      if (block < 16 ? is_codable(levels.luma[block], luma)
                     : block % 4 != 0 || is_codable(levels.chroma[block / 4 - 4], chroma)) {
        continue;
      }
      return fmt::format(
          "macroblock {} has levels that are too large for H.264, in {}. Were they all written?", i,
          block < 16 ? fmt::format("block {}", block)
                     : fmt::format("blocks {} to {}", block, block + 3));
    }
  }
  return std::nullopt;
}

std::string cause_of_drift(int component, bool has_levels, Vector vector) {
  if (has_levels) {
    return component == 0 ? "Make it from the reference, the vector and the levels alone, as a "
                            "decoder must. Check the zigzag order and the clipping."
                          : "Check chroma's prediction, that it uses chroma_qp, and the 2 x 2 "
                            "transform of the first levels.";
  }
  if (component != 0 && ((vector.x | vector.y) & 1) != 0) {
    return "Its levels are zero, so the prediction differs. An odd vector points between chroma "
           "samples: halve it with >> 1, and average.";
  }
  return "Its levels are zero, so it must equal the prediction: the reference, moved by the "
         "vector.";
}

}  // namespace

Fault why_not_codable(const CodedPicture& coded, Qps qps) {
  std::vector<Fault> faults(coded.levels.size() / kMacroblocksAtOnce + 1);
  parallel_ranges(coded.levels.size(), kMacroblocksAtOnce, [&](std::size_t begin, std::size_t end) {
    faults[begin / kMacroblocksAtOnce] = first_uncodable(coded, qps, begin, end);
  });
  const auto first =
      std::ranges::find_if(faults, [](const Fault& fault) { return fault.has_value(); });
  return first == faults.end() ? std::nullopt : *first;
}

Picture decode_inter_picture(const CodedPicture& coded, const Picture& reference, Qps qps) {
  const Quantiser luma(qps.luma);
  const Quantiser chroma(qps.chroma);
  Picture decoded(reference.width, reference.height);
  for_each_macroblock(reference, [&](int index, int left, int top) {
    const Vector vector = coded.vectors[index];
    const MacroblockLevels& levels = coded.levels[index];
    for (int i = 0; i < 16; ++i) {
      const int x = left + i % 4 * 4;
      const int y = top + i / 4 * 4;
      reconstruct_at(decoded.plane(0), x, y, predict_luma(reference.plane(0), x, y, vector),
                     luma.dequantise(levels.luma[i]));
    }
    for (const int c : {1, 2}) {
      const Quad<Block> coefficients = chroma.dequantise(levels.chroma[c - 1]);
      for (int i = 0; i < 4; ++i) {
        const int x = left / 2 + i % 2 * 4;
        const int y = top / 2 + i / 2 * 4;
        reconstruct_at(decoded.plane(c), x, y, predict_chroma(reference.plane(c), x, y, vector),
                       coefficients[i]);
      }
    }
  });
  return decoded;
}

Fault drift_in(const Picture& reconstruction, const CodedPicture& coded, const Picture& reference,
               Qps qps) {
  const Picture decoded = decode_inter_picture(coded, reference, qps);
  if (decoded.bytes == reconstruction.bytes) return std::nullopt;

  const auto at = static_cast<int>(std::ranges::mismatch(decoded.bytes, reconstruction.bytes).in1 -
                                   decoded.bytes.begin());
  const int row = at / decoded.width;
  const int component = row < decoded.height ? 0 : 1 + at % 2;
  const int x = at % decoded.width / (component == 0 ? 1 : 2);
  const int y = row % decoded.height;
  const int side = component == 0 ? kMacroblockSide : kMacroblockSide / 2;
  const int index = y / side * (decoded.width / kMacroblockSide) + x / side;
  const MacroblockLevels& levels = coded.levels[index];
  const bool has_levels = component == 0 ? levels.luma[y % side / 4 * 4 + x % side / 4] != Levels{}
                                         : levels.chroma[component - 1] != Quad<Levels>{};
  const Vector vector = coded.vectors[index];
  return fmt::format(
      "the reconstruction drifts from what a decoder shows. {} at x = {}, y = {} of its plane is "
      "{}, and "
      "a decoder has {}.\nThat is in macroblock {}, whose vector is ({}, {}). {}",
      "YUV"[component], x, y, reconstruction.bytes[at], decoded.bytes[at], index, vector.x,
      vector.y, cause_of_drift(component, has_levels, vector));
}

EncodedPicture encode_inter_picture(const Picture& source, const Picture& reference, int qp) {
  const Quantiser luma(qp);
  const Quantiser chroma(chroma_qp_for(qp));
  const std::vector<Match> matches = best_matches(source.plane(0), reference.plane(0));
  std::vector<Vector> vectors(matches.size());
  std::vector<MacroblockLevels> levels(matches.size());
  for_each_macroblock(source, [&](int index, int left, int top) {
    const Vector vector = vectors[index] = matches[index].vector;
    for (int i = 0; i < 16; ++i) {
      const int x = left + i % 4 * 4;
      const int y = top + i / 4 * 4;
      levels[index].luma[i] = luma.quantise(
          coefficients_at(source.plane(0), x, y, predict_luma(reference.plane(0), x, y, vector)));
    }
    for (const int c : {1, 2}) {
      Quad<Block> coefficients{};
      for (int i = 0; i < 4; ++i) {
        const int x = left / 2 + i % 2 * 4;
        const int y = top / 2 + i / 2 * 4;
        coefficients[i] = coefficients_at(source.plane(c), x, y,
                                          predict_chroma(reference.plane(c), x, y, vector));
      }
      levels[index].chroma[c - 1] = chroma.quantise(coefficients);
    }
  });
  Picture reconstruction = decode_inter_picture({vectors, levels}, reference, {qp});
  return {std::move(vectors), std::move(levels), std::move(reconstruction)};
}

}  // namespace kernelcraft::video
