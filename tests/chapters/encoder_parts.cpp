// What mini-encoder's demo accepts and refuses, and what its judge says of bad results.

#include <fmt/format.h>

#include "helpers.hpp"
#include "mini-encoder/demo_options.hpp"
#include "mini-encoder/output_file.hpp"
#include "support/inter_picture.hpp"
#include "support/y4m.hpp"

namespace kernelcraft::video {
namespace {

const std::string kFrame = "FRAME\nabcdefghUuVv";  // 4 x 2

struct Clip {
  VideoFormat format;
  std::vector<std::string> frames;
};

Clip read_clip(const std::string& content) {
  const TempDir folder;
  write_file(folder.path() / "clip.y4m", content);
  Y4mReader reader(folder.path() / "clip.y4m");
  Clip clip{reader.format(), {}};
  while (const auto frame = reader.next())
    clip.frames.emplace_back(frame->bytes.begin(), frame->bytes.end());
  return clip;
}

VideoFormat format_with(const std::string& fields) {
  return read_clip("YUV4MPEG2 W4 H2 " + fields + "\n" + kFrame).format;
}

TEST_CASE("a Y4M file is read as NV12, however its headers are written") {
  for (const char* header :
       {"W4 H2", "H2  W4 C420 ", "W4 H2 F0:0 I? A0:0 C420paldv Xnote Z1", "W4 H2 C420jpeg\r",
        "W4 H2 F30:1 Ip A1:1 C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=LIMITED"}) {
    CAPTURE(header);
    CHECK(read_clip(fmt::format("YUV4MPEG2 {}\n{}FRAME Ip Xtime=1\n\nFRAME\n.1234", header, kFrame))
              .frames == std::vector<std::string>{"abcdefghUVuv", "\nFRAME\n.1324"});
  }
}

TEST_CASE("a Y4M file may end with a line break") {
  CHECK(read_clip("YUV4MPEG2 W4 H2\n" + kFrame + "\r\n").frames.size() == 1);
}

TEST_CASE("a Y4M file's rate, pixel shape and range are kept") {
  CHECK(format_with("F30000:1001").frame_rate.denominator == 1001);
  CHECK(format_with("F0:0").frame_rate.numerator == 25);
  CHECK(format_with("A256:234").pixel_aspect.numerator == 128);
  CHECK(format_with("A200001:100000").pixel_aspect.numerator == 50000);
  CHECK(format_with("XCOLORRANGE=FULL").full_range);
  CHECK_FALSE(format_with("").full_range);
}

TEST_CASE("a Y4M file that is damaged or unsupported is refused with the cause") {
  const std::string header = "YUV4MPEG2 W4 H2\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is empty"},
      {"RIFF....AVI LIST", "not a Y4M file"},
      {"YUV4MPEG2 W4 H", "truncated within its header"},
      {"YUV4MPEG2 " + std::string(5000, 'X'), "more than 4096 bytes"},
      {"YUV4MPEG2 W4\n", "needs a width (W) and a height (H)"},
      {"YUV4MPEG2 W-4 H2\n", "\"W-4\" needs whole numbers"},
      {"YUV4MPEG2 W4 H99999999999\n", "needs whole numbers"},
      {"YUV4MPEG2 W4 H2 F29.97\n", "should be a ratio"},
      {"YUV4MPEG2 W5 H2\n", "-vf scale=6:2"},
      {"YUV4MPEG2 W8194 H2\n", "8192 on a side"},
      {"YUV4MPEG2 W8192 H4354\n", "139264 macroblocks"},
      {"YUV4MPEG2 W4 H2 It\n", "interlaced"},
      {"YUV4MPEG2 W4 H2 C444\n", "its pixels are C444"},
      {"YUV4MPEG2 W4 H2 C420p10\n", "its pixels are C420p10"},
      {"YUV4MPEG2 W4 H2 XYSCSS=420P10\n", "only 8-bit 4:2:0"},
      {header, "no frames"},
      {header + kFrame + "FRA", "truncated within the header of frame 2"},
      {header + kFrame + "FRAME\nabc", "frame 2 has 3 of its 12 bytes"},
      {header + kFrame + "\n" + kFrame, "no FRAME where frame 2 should begin"},
      {header + kFrame + "more" + kFrame, "no FRAME where frame 2 should begin"}};
  for (const auto& each : cases) {
    CHECK_THAT(error_of([&] { read_clip(each.first); }), says("clip.y4m") && says(each.second));
  }
  const TempDir folder;
  CHECK_THAT(error_of([&] { Y4mReader(folder.path() / "absent"); }), says("No such file"));
  CHECK_THAT(error_of([&] { Y4mReader{folder.path()}; }), says("it is a folder"));
}

TEST_CASE("the demo's command line is checked") {
  const DemoOptions options = parse_demo_options({"--qp", "42", "in.y4m", "out.264"});
  CHECK((options.qp == 42 && options.input == "in.y4m" && options.output == "out.264"));

  const auto error_for = [](const std::vector<std::string>& words) {
    return error_of([&] { parse_demo_options(words); });
  };
  for (const char* qp : {"9", "43", "2x", ""})
    CHECK_THAT(error_for({"--qp", qp}), says("from 10 to 42"));
  CHECK_THAT(error_for({"--qp"}), says("needs a value"));
  CHECK_THAT(error_for({"--fast"}), says("\"--fast\" is not understood"));
  CHECK_THAT(error_for({"a.y4m", "b.y4m"}), says("name it .h264"));
  CHECK_THAT(error_for({"a.y4m", "--reconstruction", "./a.y4m"}), says("named twice"));
}

TEST_CASE("an output file that is not finished leaves the old one as it was") {
  const TempDir folder;
  const fs::path path = folder.path() / "out.h264";
  write_file(path, "old");
  OutputFile(path).append(Bytes{'n', 'o'});
  CHECK(read_file(path) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  CHECK_THAT(error_of([&] { OutputFile(folder.path() / "absent/out.h264"); }),
             says("No such file"));
}

TEST_CASE("vectors and levels that no stream can hold are named") {
  std::vector<Vector> vectors{{-16, 15}};
  std::vector<MacroblockLevels> levels(1);
  const auto complaint = [&](int qp) {
    return why_not_codable({vectors, levels}, {qp}).value_or("");
  };
  levels[0].luma[5][0] = 1000;
  CHECK(complaint(kLowestQp).empty());
  CHECK_THAT(complaint(kHighestQp), says("too large for H.264, in block 5"));  // beyond 16 bits
  levels[0].luma[5][0] = 0;
  levels[0].chroma[1][2][0] = 2064;  // within 16 bits, but it has no code
  CHECK_THAT(complaint(kLowestQp), says("blocks 20 to 23"));
  vectors[0].x = 16;
  CHECK_THAT(complaint(kLowestQp), says("the vector (16, 15)"));
}

}  // namespace
}  // namespace kernelcraft::video
