// FFmpeg as the independent judge of the chapter's oracles and of mini-encoder's streams.

#include <random>

#include <fmt/format.h>

#include "base/process.hpp"
#include "harness/values.hpp"
#include "helpers.hpp"
#include "support/colour.hpp"
#include "support/inter_picture.hpp"
#include "support/key_picture.hpp"
#include "support/scene.hpp"
#include "support/stream_writer.hpp"
#include "support/y4m.hpp"

namespace kernelcraft::video {
namespace {

std::string as_text(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

// A folder in which FFmpeg runs. Without FFmpeg, the case is skipped.
struct Studio {
  TempDir folder;

  Studio() {
    if (!shell("command -v ffmpeg").succeeded()) SKIP("FFmpeg is not installed.");
  }

  Exit shell(const std::string& line) const {
    return run(
        {.arguments = {"sh", "-c", line}, .directory = folder.path(), .time_limit = Seconds(800)});
  }
  fs::path operator/(const char* name) const { return folder.path() / name; }

  // Any complaint counts, because FFmpeg conceals damage and carries on.
  void ffmpeg(const std::string& arguments) const {
    const Exit exit = shell("ffmpeg -nostdin -y -v error " + arguments);
    CAPTURE(arguments, exit.output);
    REQUIRE((exit.succeeded() && exit.output.empty()));
  }

  std::string decoded(const std::string& stream) const {
    ffmpeg("-err_detect +explode+bitstream+aggressive -f h264 -i " + stream +
           " -pix_fmt nv12 -f rawvideo decoded.nv12");
    return read_file(*this / "decoded.nv12");
  }
};

// A stream, and the pictures that it should decode to.
struct Recording {
  VideoFormat format;
  StreamWriter writer;
  std::string stream;
  std::string pictures;

  Recording(int width, int height, int qp)
      : format{.width = width, .height = height}, writer(format, qp) {}

  void add(const EncodedPicture& picture) {
    stream += as_text(writer.write(picture.coded()));
    pictures += as_text(reframed(picture.reconstruction, format.width, format.height).bytes);
  }
  bool is_confirmed_in(const Studio& studio) const {
    write_file(studio / "stream.h264", stream);
    return studio.decoded("stream.h264") == pictures;
  }
};

TEST_CASE("FFmpeg decodes the CPU encoder's streams to exactly its reconstruction") {
  const Studio studio;
  struct Case {
    int width, height, qp, grain, pictures, key_interval;
  };
  for (const Case each : {Case{178, 150, 26, 2, 8, 5}, Case{2, 2, 30, 9, 4, 1},
                          Case{16, 144, 38, 0, 300, 290}, Case{64, 48, kLowestQp, 255, 4, 9},
                          Case{64, 48, kHighestQp, 255, 4, 9}, Case{1920, 1080, 33, 2, 2, 9}}) {
    CAPTURE(each.width, each.height, each.qp);
    const Scene scene{coded_size(each.width), coded_size(each.height), 5, 6, each.grain};
    Recording recording(each.width, each.height, each.qp);
    std::optional<EncodedPicture> last;
    for (int time = 0; time < each.pictures; ++time) {
      const bool is_key = time % each.key_interval == 0;
      last = is_key ? encode_key_picture(scene.picture(time), each.qp)
                    : encode_inter_picture(scene.picture(time), last->reconstruction, each.qp);
      if (!is_key) REQUIRE_FALSE(why_not_codable(last->coded(), {each.qp}));
      recording.add(*last);
    }
    CHECK(recording.is_confirmed_in(studio));
  }
}

// Levels of every count, place and size, and vectors that are often their neighbours'.
class Improviser {
 public:
  explicit Improviser(int qp) : qp_(qp), random_(qp) {}

  EncodedPicture after(const Picture& reference) {
    EncodedPicture picture{{}, {}, reference};
    const int busy = below(9);  // in eighths
    const int most = 1 + below(16);
    Vector vector;
    while (picture.levels.size() < macroblocks_in(reference)) {
      if (below(4) == 0) vector = below(3) == 0 ? Vector{} : Vector{any_distance(), any_distance()};
      MacroblockLevels levels{};
      const bool is_busy = below(8) < busy;
      for (int block = 0; is_busy && block < 24; ++block) {
        Levels& one = block < 16 ? levels.luma[block] : levels.chroma[block / 4 - 4][block % 4];
        if (below(8) < busy) one = any_levels(below(4) == 0 ? 16 : most);
        if (why_not_codable({{&vector, 1}, {&levels, 1}}, {qp_})) one = {};
      }
      picture.vectors.push_back(vector);
      picture.levels.push_back(levels);
    }
    picture.reconstruction = decode_inter_picture(picture.coded(), reference, {qp_});
    return picture;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  std::int16_t any_distance() { return static_cast<std::int16_t>(below(2 * kReach) - kReach); }

  Levels any_levels(int most) {
    const int count = 1 + below(most);
    const int bits = below(2) == 0 ? 2 : 12;
    Levels levels{};
    for (int i = 0; i < count; ++i) {
      levels[i] = static_cast<std::int16_t>((1 + below(1 << below(bits))) * (2 * below(2) - 1));
    }
    std::shuffle(levels.begin(), levels.begin() + count + below(17 - count), random_);
    return levels;
  }

  int qp_;
  std::mt19937 random_;
};

TEST_CASE("FFmpeg agrees with the course's decoder on arbitrary vectors and levels") {
  const Studio studio;
  for (const int qp : {10, 11, 12, 13, 14, 15, 29, 34, 42}) {
    CAPTURE(qp);
    Recording recording(160, 96, qp);
    Improviser improviser(qp);
    EncodedPicture last = encode_key_picture(Scene{160, 96, 1, 1}.picture(0), qp);
    for (int i = 0; i < 40; ++i, last = improviser.after(last.reconstruction)) recording.add(last);
    CHECK(recording.is_confirmed_in(studio));
  }
}

TEST_CASE(
    "the demo makes of a Y4M file a stream that FFmpeg decodes to the kernels' own pictures") {
  const Studio studio;
  studio.ffmpeg(
      "-f lavfi -i testsrc2=size=86x70:rate=30000/1001 -vf setsar=4/3 -frames:v 5 -pix_fmt yuv420p "
      "'my clip.y4m'");
  const std::string demo = fmt::format("{} demo mini-encoder --solution --backend sim -- ",
                                       shell_quote((kBuildDir / "kernelcraft").string()));
  const Exit exit = studio.shell(demo + "'my clip.y4m' out.h264 --qp 24 --reconstruction own.nv12");
  CAPTURE(exit.output);
  REQUIRE(exit.succeeded());

  const std::string decoded = studio.decoded("out.h264");
  REQUIRE(decoded.size() == 5 * 86 * 70 * 3 / 2);
  CHECK((decoded == read_file(studio / "own.nv12")));
  CHECK(fs::file_size(studio / "out.h264") < decoded.size() / 8);
  CHECK_THAT(studio.shell("ffmpeg -nostdin -i out.h264 -f null -").output,
             says("Constrained Baseline") && says("86x70 [SAR 4:3") && says("29.97 fps"));

  const std::string measured =
      studio
          .shell(
              "ffmpeg -nostdin -i out.h264 -i 'my clip.y4m' -lavfi "
              "'[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]psnr' -f null -")
          .output;
  REQUIRE_THAT(measured, says("PSNR y:"));
  const double psnr = std::stod(measured.substr(measured.find("PSNR y:") + 7));
  CHECK(psnr > 38);
  CHECK_THAT(exit.output, says(fmt::format("luma {:.2f} dB", psnr)));

  fs::resize_file(studio / "my clip.y4m", 20000);
  const Exit cut = studio.shell(demo + "'my clip.y4m' cut.h264");
  CHECK((cut.code == 2 && !fs::exists(studio / "cut.h264")));
  CHECK_THAT(cut.output, says("truncated: frame 3 has"));
}

TEST_CASE("one conversion that the demo advises is enough, whatever is wrong with a clip") {
  const Studio studio;
  const auto convert_as_advised = [&](const char* name) {
    const std::string refusal = error_of([&] { Y4mReader(studio / name); });
    REQUIRE_THAT(refusal, says("To convert it: ffmpeg "));
    studio.ffmpeg(refusal.substr(refusal.rfind(": ffmpeg ") + 9));
    Y4mReader converted(studio / "converted.y4m");
    CHECK((converted.format().width == 38 && converted.format().height == 22 && converted.next()));
  };
  const std::string odd_and_interlaced =
      "-f lavfi -i testsrc=size=37x21 -frames:v 3 -vf setfield=bff -pix_fmt yuv444p ";
  studio.ffmpeg(odd_and_interlaced + "'a clip.y4m'");
  convert_as_advised("a clip.y4m");
  studio.ffmpeg(odd_and_interlaced + "-c:v ffv1 clip.mkv");
  convert_as_advised("clip.mkv");
}

TEST_CASE("the task page's command decodes a full-range stream to the encoder's own pictures") {
  const Studio studio;
  StreamWriter writer({.width = 48, .height = 32, .full_range = true}, 26);
  const EncodedPicture key = encode_key_picture(Scene{48, 32, 1, 1}.picture(0), 26);
  write_file(studio / "OUT.h264", as_text(writer.write(key.coded())));
  const std::string page = read_file(kSourceDir / "chapters/06-video-codec/mini-encoder/README.md");
  const std::size_t start = page.find("ffmpeg -i OUT.h264", page.find("| `--reconstruction")) + 7;
  studio.ffmpeg(page.substr(start, page.find('`', start) - start));
  CHECK((read_file(studio / "FILE2") == as_text(key.reconstruction.bytes)));
}

TEST_CASE("FFmpeg converts colours as the oracle does") {
  const Studio studio;
  Picture picture(256, 64);
  for (std::size_t i = 0; i < picture.bytes.size(); ++i) {
    picture.bytes[i] = whole_numbers(16, 235).at<std::uint8_t>(1, i);
  }
  write_file(studio / "in.nv12", as_text(picture.bytes));

  for (const int standard : {601, 709}) {
    for (const bool full_range : {false, true}) {
      studio.ffmpeg(fmt::format(
          "-f rawvideo -pix_fmt nv12 -s 256x64 -i in.nv12 -vf "
          "scale=in_color_matrix=bt{}:in_range={}:"
          "flags=neighbor+accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo out.rgb",
          standard, full_range ? "pc" : "tv"));
      const std::string rgb = read_file(studio / "out.rgb");
      REQUIRE(rgb.size() == 3 * picture.luma_bytes());
      const ColourSpace space(standard, full_range);
      double worst = 0;
      for (int i = 0; i < static_cast<int>(rgb.size()); ++i) {
        const int x = i / 3 % picture.width;
        const int y = i / 3 / picture.width;
        const double exact =
            space.channel(i % 3, picture.plane(0).at(x, y), picture.plane(1).at(x / 2, y / 2),
                          picture.plane(2).at(x / 2, y / 2));
        worst = std::max(worst, std::abs(static_cast<std::uint8_t>(rgb[i]) - exact));
      }
      CAPTURE(standard, full_range);
      CHECK(worst < 0.6);
    }
  }
}

}  // namespace
}  // namespace kernelcraft::video
