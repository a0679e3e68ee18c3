#pragma once

// The buffers that the two conversion exercises share.

#include <cstdint>

#include "harness/input.hpp"
#include "harness/sizes.hpp"

namespace kernelcraft::video {

// Rows start at multiples of this many bytes.
constexpr std::size_t kLeastAlignment = 16;
constexpr std::size_t kUsualAlignment = 512;  // as from cudaMallocPitch
constexpr std::size_t kLargestPitch = 160000;

// `rows` of `bytes` each, with `extra` more steps of padding than the alignment needs.
inline Shape pitched(int rows, int bytes, std::size_t alignment, std::size_t extra = 0) {
  const auto cols = static_cast<std::size_t>(bytes);
  return {static_cast<std::size_t>(rows), cols,
          ((cols + alignment - 1) / alignment + extra) * alignment};
}

// An NV12 picture of random bytes, its planes in separate buffers.
struct Nv12Input {
  Input<std::uint8_t> luma;
  Input<std::uint8_t> chroma;

  Nv12Input(Problem& problem, Shape plane)
      : luma(problem, "luma", plane, whole_numbers(0, 255)),
        chroma(problem, "chroma", {plane.rows / 2, plane.cols, plane.pitch},
               whole_numbers(0, 255)) {}

  std::size_t pitch() const { return luma.pitch_bytes(); }
  int y(std::size_t row, std::size_t col) const { return luma(row, col); }
  int u(std::size_t row, std::size_t col) const { return chroma(row / 2, col / 2 * 2); }
  int v(std::size_t row, std::size_t col) const { return chroma(row / 2, col / 2 * 2 + 1); }
};

}  // namespace kernelcraft::video
