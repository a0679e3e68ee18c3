#include "y4m.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft::video {
namespace {

constexpr std::string_view kSignature = "YUV4MPEG2";
constexpr std::string_view kFrameMark = "FRAME";
constexpr std::size_t kLongestLine = 4096;

// They differ only in where chroma is sited, which plays no part in coding.
constexpr std::array<std::string_view, 4> kLayouts{"C420", "C420jpeg", "C420mpeg2", "C420paldv"};

std::string read_up_to(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(file.gcount());
  return bytes;
}

// The stream has 16 bits for each part.
Ratio as_pixel_aspect(Ratio ratio) {
  if (ratio.numerator == 0 || ratio.denominator == 0) return {};
  const int divisor = std::max(std::gcd(ratio.numerator, ratio.denominator),
                               std::max(ratio.numerator, ratio.denominator) / 65535 + 1);
  return {std::max(ratio.numerator / divisor, 1), std::max(ratio.denominator / divisor, 1)};
}

}  // namespace

Y4mReader::Y4mReader(const std::filesystem::path& path)
    : name_(path), file_(path, std::ios::binary) {
  if (!file_) refuse(fmt::format("it cannot be opened: {}.", std::strerror(errno)));
  if (std::filesystem::is_directory(path)) refuse("it is a folder.");
  const std::string signature = read_up_to(file_, kSignature.size());
  if (signature.empty()) refuse("it is empty.");
  if (signature != kSignature) {
    // Nothing is known of it, so the filters leave alone what needs no mending.
    object("it is not a Y4M file, which begins with YUV4MPEG2.",
           "yadif=deint=interlaced,setfield=prog,scale=ceil(iw/2)*2:ceil(ih/2)*2");
    refuse_with_cure();
  }
  const std::optional<std::string> header = rest_of_line();
  if (!header) refuse("it is truncated within its header.");

  std::istringstream fields(*header);
  for (std::string field; fields >> field;) read_field(field);
  check_size();
  if (!objections_.empty()) refuse_with_cure();
}

void Y4mReader::refuse(const std::string& cause) const {
  throw CourseError(fmt::format("Cannot encode {}: {}", name_, cause));
}

void Y4mReader::object(const std::string& cause, const std::string& filter) {
  objections_.push_back(cause);
  if (!filter.empty()) filters_.push_back(filter);
}

void Y4mReader::refuse_with_cure() const {
  // FFmpeg would refuse to write over its input.
  const bool is_converted = std::filesystem::path(name_).filename() == "converted.y4m";
  refuse(
      fmt::format("{}\nTo convert it: ffmpeg -i {} {}-pix_fmt yuv420p converted{}.y4m",
                  join(objections_, " Also, "), shell_quote(name_),
                  filters_.empty() ? "" : fmt::format("-vf {} ", shell_quote(join(filters_, ","))),
                  is_converted ? "-again" : ""));
}

std::optional<std::string> Y4mReader::rest_of_line() {
  std::string line;
  for (char next = 0; file_.get(next); line += next) {
    if (next == '\n') return line;
    if (line.size() == kLongestLine) {
      refuse(fmt::format("it is damaged: a header goes on for more than {} bytes.", kLongestLine));
    }
  }
  return std::nullopt;
}

int Y4mReader::number_in(std::string_view digits, std::string_view field) const {
  int number = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || stop != digits.data() + digits.size() || number < 0) {
    refuse(fmt::format("the header's \"{}\" needs whole numbers from 0 to 2^31 - 1.",
                       printable(field)));
  }
  return number;
}

Ratio Y4mReader::ratio_in(std::string_view field) const {
  const std::size_t colon = field.find(':');
  if (colon == std::string_view::npos) {
    refuse(fmt::format("the header's \"{}\" should be a ratio, such as F30:1 or A1:1.",
                       printable(field)));
  }
  return {number_in(field.substr(1, colon - 1), field), number_in(field.substr(colon + 1), field)};
}

// The format tells readers to pass over fields that they do not know.
void Y4mReader::read_field(std::string_view field) {
  if (field[0] == 'W') format_.width = number_in(field.substr(1), field);
  if (field[0] == 'H') format_.height = number_in(field.substr(1), field);
  if (field[0] == 'A') format_.pixel_aspect = as_pixel_aspect(ratio_in(field));
  if (field[0] == 'F') {
    const Ratio rate = ratio_in(field);
    if (rate.numerator > 0 && rate.denominator > 0) format_.frame_rate = rate;  // 0:0 is "unknown"
  }
  if (field == "XCOLORRANGE=FULL") format_.full_range = true;
  if (field[0] == 'I' && field != "Ip" && field != "I?") {
    object(fmt::format("it is interlaced ({}), and only progressive video is supported.",
                       printable(field)),
           "yadif");
  }
  const bool is_other_layout =
      field[0] == 'C' ? std::ranges::count(kLayouts, field) == 0
                      : field.starts_with("XYSCSS=") &&
                            (!field.starts_with("XYSCSS=420") ||
                             field.starts_with("XYSCSS=420P1") || field == "XYSCSS=420P9");
  // FFmpeg states the layout twice.
  const auto is_on_pixels = [](const std::string& cause) {
    return cause.starts_with("its pixels");
  };
  if (is_other_layout && std::ranges::none_of(objections_, is_on_pixels)) {
    object(fmt::format("its pixels are {}, and only 8-bit 4:2:0 is supported.", printable(field)));
  }
}

void Y4mReader::check_size() {
  const int width = format_.width;
  const int height = format_.height;
  if (width == 0 || height == 0) refuse("its header needs a width (W) and a height (H) above 0.");
  if (width > kLongestSide || height > kLongestSide ||
      coded_size(width) * coded_size(height) > kMostMacroblocks * 256) {
    object(fmt::format(
               "it is {} x {}. The limits are {} on a side and {} macroblocks, as in 8192 x 4352.",
               width, height, kLongestSide, kMostMacroblocks),
           "scale=4096:4096:force_original_aspect_ratio=decrease:force_divisible_by=2");
  } else if (width % 2 != 0 || height % 2 != 0) {
    object(fmt::format("it is {} x {}, and 4:2:0 H.264 needs an even width and height.", width,
                       height),
           fmt::format("scale={}:{}", width + width % 2, height + height % 2));
  }
}

std::optional<Picture> Y4mReader::next() {
  const std::size_t number = ++frames_read_;
  // Some scripts end a file with a line break. Anywhere else, one means that the frames are out of
  // step.
  const bool has_gap = std::isspace(file_.peek()) != 0;
  const std::string mark = read_up_to(file_ >> std::ws, kFrameMark.size());
  if (file_.bad())
    refuse(fmt::format("reading frame {} failed: {}.", number, std::strerror(errno)));
  if (mark.empty() && number == 1) refuse("it has a header, but no frames.");
  if (mark.empty()) return std::nullopt;
  if (has_gap || !kFrameMark.starts_with(mark)) {
    refuse(
        fmt::format("there is no FRAME where frame {} should begin. The file is damaged, or its "
                    "frames are not {} x {}.",
                    number, format_.width, format_.height));
  }
  if (!rest_of_line())
    refuse(fmt::format("it is truncated within the header of frame {}.", number));

  Picture picture(format_.width, format_.height);
  const std::string planes = read_up_to(file_, picture.bytes.size());
  if (planes.size() < picture.bytes.size()) {
    refuse(fmt::format("it is truncated: frame {} has {} of its {} bytes.", number, planes.size(),
                       picture.bytes.size()));
  }
  // The file has all of U and then all of V.
  const std::size_t luma = picture.luma_bytes();
  std::memcpy(picture.bytes.data(), planes.data(), luma);
  for (std::size_t i = 0; i < luma / 4; ++i) {
    picture.bytes[luma + 2 * i] = planes[luma + i];
    picture.bytes[luma + 2 * i + 1] = planes[luma + luma / 4 + i];
  }
  return picture;
}

}  // namespace kernelcraft::video
