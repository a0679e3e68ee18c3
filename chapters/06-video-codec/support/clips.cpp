#include "clips.hpp"

#include <array>
#include <sstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {
namespace {

constexpr std::array<std::uint32_t, 256> kRemainders = [] {
  std::array<std::uint32_t, 256> remainders{};
  for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
    std::uint32_t bits = byte;
    for (int bit = 0; bit < 8; ++bit) bits = (bits >> 1) ^ (bits % 2 * 0xEDB88320);
    remainders[byte] = bits;
  }
  return remainders;
}();

}  // namespace

Clip load_clip(const std::string& name) {
  const fs::path path = exercise_folder() / "../clips" / name;
  const std::string content = read_file(path);
  Clip clip;
  clip.name = name;
  clip.codec = name.ends_with(".h264") ? Codec::h264 : Codec::hevc;
  clip.bytes.assign(content.begin(), content.end());

  std::istringstream facts(read_file(path.string() + ".txt"));
  bool is_understood = true;
  for (std::string kind; is_understood && facts >> kind;) {
    if (kind == "size") {
      facts >> std::dec >> clip.width >> clip.height;
    } else if (kind == "unit") {
      Clip::Unit& unit = clip.units.emplace_back();
      facts >> std::dec >> unit.size >> std::hex >> unit.checksum;
    } else {
      facts >> std::hex >> clip.frame_checksums.emplace_back();
      is_understood = kind == "frame";
    }
    is_understood = is_understood && !facts.fail();
  }
  if (!is_understood || clip.frame_checksums.empty()) {
    throw CourseError(fmt::format("{}.txt is damaged. Restore it with git.", path.string()));
  }
  return clip;
}

std::uint32_t crc32(std::span<const std::uint8_t> bytes) {
  std::uint32_t bits = 0xFFFFFFFF;
  for (const std::uint8_t byte : bytes) bits = (bits >> 8) ^ kRemainders[(bits ^ byte) & 0xFF];
  return ~bits;
}

}  // namespace kernelcraft
