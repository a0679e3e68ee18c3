#include "harness/gif.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kernelcraft {
namespace {

using namespace std::string_literals;

constexpr int kLongestSide = 0xFFFF;

std::string two_bytes(int value) {
  return {static_cast<char>(value), static_cast<char>(value >> 8)};
}

// LZW: each code stands for a run of pixels, and defines the next code as that run and one more.
std::string compress(std::span<const std::uint8_t> pixels) {
  constexpr unsigned kClear = 256;
  constexpr unsigned kEnd = 257;
  constexpr unsigned kCodes = 4096;

  std::string packed;
  std::uint32_t pending = 0;
  unsigned pending_bits = 0;
  unsigned last_code = kEnd;
  const auto emit = [&](unsigned code) {
    pending |= code << pending_bits;
    pending_bits += std::bit_width(last_code);
    for (; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
      packed += static_cast<char>(pending);
  };

  std::vector<std::uint16_t> longer(kCodes * 256);  // by code and next pixel; 0 if there is none
  emit(kClear);
  unsigned run = pixels.front();
  for (const std::uint8_t pixel : pixels.subspan(1)) {
    std::uint16_t& known = longer[run * 256 + pixel];
    if (known != 0) {
      run = known;
      continue;
    }
    emit(run);
    known = ++last_code;
    run = pixel;
    if (last_code < kCodes - 1) continue;
    emit(kClear);
    std::ranges::fill(longer, 0);
    last_code = kEnd;
  }
  emit(run);
  ++last_code;  // the reader defines one more, which may widen the last code
  emit(kEnd);
  if (pending_bits > 0) packed += static_cast<char>(pending);
  return packed;
}

}  // namespace

Gif::Gif(int width, int height, const Palette& palette) : width_(width), height_(height) {
  if (std::min(width, height) < 1 || std::max(width, height) > kLongestSide) {
    throw CourseError(fmt::format("A GIF cannot have {} by {} pixels. A side has 1 to {}.", width,
                                  height, kLongestSide));
  }
  bytes_ = "GIF89a" + two_bytes(width) + two_bytes(height) + "\xF7\0\0"s;  // 256 colours follow
  for (const Colour& colour : palette) {
    for (const std::uint8_t part : {colour.red, colour.green, colour.blue}) {
      bytes_ += static_cast<char>(part);
    }
  }
  bytes_ += "\x21\xFF\x0BNETSCAPE2.0\x03\x01\0\0\0"s;  // loop for ever
}

void Gif::add_frame(std::span<const std::uint8_t> pixels, int hundredths_of_a_second) {
  if (pixels.size() != static_cast<std::size_t>(width_) * height_) {
    throw CourseError(
        fmt::format("A frame of {} by {} cannot have {} pixels.", width_, height_, pixels.size()));
  }
  bytes_ += "\x21\xF9\x04\0"s + two_bytes(hundredths_of_a_second) + "\0\0"s;
  bytes_ += "\x2C\0\0\0\0"s + two_bytes(width_) + two_bytes(height_) + "\0\x08"s;
  const std::string packed = compress(pixels);
  for (std::size_t at = 0; at < packed.size(); at += 255) {
    const std::string block = packed.substr(at, 255);
    bytes_ += static_cast<char>(block.size()) + block;
  }
  bytes_ += '\0';
}

void Gif::save(const std::filesystem::path& path) const { write_file(path, bytes_ + ";"); }

}  // namespace kernelcraft
