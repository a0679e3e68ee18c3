#include <map>
#include <utility>

#include "../support/clips.hpp"
#include "../support/nvdec_driver.hpp"
#include "api.hpp"
#include "base/error.hpp"
#include "frames.hpp"
#include "harness/harness.hpp"
#include "kept_decoders.hpp"
#include "stand_in.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(decode_to_rgba)> kDecode{"decode_to_rgba"};

// Codec, coded size, displayed area, frames, B-frames, least number of surfaces.
const PretendClip kOneFrame{cudaVideoCodec_H264, 64, 32, {0, 0, 64, 32}, 1, 0, 2};
const PretendClip kPlain{cudaVideoCodec_H264, 48, 16, {0, 0, 48, 16}, 6, 0, 3};
const PretendClip kReordered{cudaVideoCodec_HEVC, 48, 16, {0, 0, 48, 16}, 39, 3, 17};
const PretendClip kTall{cudaVideoCodec_H264, 48, 1088, {0, 0, 48, 1080}, 2, 0, 4};
const PretendClip kCropped{cudaVideoCodec_HEVC, 112, 48, {6, 4, 100, 38}, 5, 2, 5};
const PretendClip kHalfShown{cudaVideoCodec_HEVC, 64, 64, {0, 0, 30, 30}, 1, 0, 2};
const PretendClip kWidest{cudaVideoCodec_H264, 4096, 16, {0, 0, 4096, 16}, 2, 0, 2};
const PretendClip kTallest{cudaVideoCodec_H264, 16, 4096, {0, 0, 16, 4096}, 2, 0, 2};
const PretendClip kMegapixel{cudaVideoCodec_H264, 1280, 832, {0, 0, 1280, 832}, 1, 0, 2};
const PretendClip kLargest{cudaVideoCodec_HEVC, 4096, 4096, {0, 0, 4096, 4096}, 16, 2, 5};

Shape rows_of(std::size_t frames, int width, int height) {
  return {frames * height, static_cast<std::size_t>(width)};
}

uchar4* pixels_of(const Output<std::uint32_t>& rgba) {
  return reinterpret_cast<uchar4*>(rgba.data());
}

struct OnStandIn : Problem {
  PretendClip clip;
  FailingCall failing;
  Input<std::uint8_t> pictures{*this, "the decoded pictures", clip.frames * clip.frame_bytes(),
                               whole_numbers(0, 255)};
  Output<std::uint32_t> rgba{
      *this, "rgba", rows_of(clip.frames, clip.display_area.width(), clip.display_area.height())};
  VideoInfo returned{};
  Fault protocol_fault;

  explicit OnStandIn(const PretendClip& pretend, FailingCall failing_call = {})
      : Problem(fmt::format("the stand-in, {} frames coded as {} x {}", pretend.frames,
                            pretend.coded_width, pretend.coded_height)),
        clip(pretend),
        failing(failing_call) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    returned = witnessed([&] { return decode(answer, stream); });
  }
  bool is_witnessed() const override { return true; }

  VideoInfo decode(const Implementation& answer, cudaStream_t stream) {
    cudaStreamSynchronize(stream);  // the contract promises an idle stream
    VideoInfo info{};
    const NvdecStandIn nvdec(clip, pictures.data(), failing);
    Fault thrown;
    try {
      info = kDecode.in(answer)(NvdecStandIn::functions(), clip.codec, nvdec.bitstream(),
                                pixels_of(rgba), stream);
    } catch (const CourseError&) {
      throw;
    } catch (const std::exception& error) {
      thrown = fmt::format("threw an exception: {}", error.what());
    }
    protocol_fault = nvdec.broken_rule();
    if (!protocol_fault) protocol_fault = judge_ending(nvdec, thrown);
    if (!protocol_fault) protocol_fault = nvdec.leak();
    return info;
  }

  Fault judge_ending(const NvdecStandIn& nvdec, const Fault& thrown) const {
    if (failing.function.empty()) return thrown ? thrown : nvdec.work_left();
    if (thrown) return std::nullopt;
    return fmt::format("{} failed, and yet the function returned as if all were well.",
                       failing.function);
  }

  Fault verify() const override {
    if (protocol_fault || !failing.function.empty()) return protocol_fault;
    return compare_frames(displayed_frames(), returned, rgba);
  }

  Nv12Frames displayed_frames() const {
    const Area& area = clip.display_area;
    const std::vector<std::uint8_t> coded = pictures.values();
    Nv12Frames video{area.width(), area.height(), {}};
    for (int frame = 0; frame < clip.frames; ++frame) {
      std::vector<std::uint8_t>& bytes = video.frames.emplace_back();
      const auto append_row = [&](int row) {
        const std::uint8_t* first = &coded[frame * clip.frame_bytes() + row * clip.coded_width];
        bytes.insert(bytes.end(), first + area.left, first + area.right);
      };
      for (int y = area.top; y < area.bottom; ++y) append_row(y);
      for (int y = area.top; y < area.bottom; y += 2) append_row(clip.coded_height + y / 2);
    }
    return video;
  }
};

// The course keeps only the checksums of FFmpeg's frames. Frames that match them are FFmpeg's.
const Nv12Frames& frames_from_ffmpeg(const Clip& clip) {
  static std::map<std::string, Nv12Frames> known;
  if (known.contains(clip.name)) return known[clip.name];

  DecodedVideo video = decode_with_nvdec(clip.bytes, clip.codec);
  std::vector<std::uint32_t> checksums(video.frames.size());
  parallel_for(checksums.size(), [&](std::size_t i) { checksums[i] = crc32(video.frames[i]); });
  if (video.fault || checksums != clip.frame_checksums) {
    throw CourseError(fmt::format(
        "The course's own decoder does not get FFmpeg's frames from {}. This is not a verdict on "
        "the answer. {}",
        clip.name, video.fault.value_or("Restore the clip with git, if it has changed.")));
  }
  return known[clip.name] = {clip.width, clip.height, std::move(video.frames)};
}

struct OnNvdec : Problem {
  Clip clip;
  const Nv12Frames& expected = frames_from_ffmpeg(clip);
  Output<std::uint32_t> rgba{*this, "rgba",
                             rows_of(expected.frames.size(), clip.width, clip.height)};
  const CuvidFunctions* nvdec = &nvdec_driver();
  VideoInfo returned{};

  explicit OnNvdec(const std::string& name) : Problem(name), clip(load_clip(name)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    returned = witnessed([&] {
      return kDecode.in(answer)(*nvdec, cuvid_codec(clip.codec), clip.bytes, pixels_of(rgba),
                                stream);
    });
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override { return compare_frames(expected, returned, rgba); }
};

struct OnKeptDecoder : OnNvdec {
  KeptDecoders decoders;
  int pictures_decoded = 0;

  explicit OnKeptDecoder(const std::string& name) : OnNvdec(name) { nvdec = &decoders.functions(); }

  void call(const Implementation& answer, cudaStream_t stream) override {
    OnNvdec::call(answer, stream);
    pictures_decoded = KeptDecoders::take_picture_count();
  }
  // The clip is the same every time, so right frames alone would not show that the work was done.
  Fault verify() const override {
    if (std::cmp_less(pictures_decoded, expected.frames.size())) {
      return fmt::format("only {} of the {} pictures were decoded in this call.", pictures_decoded,
                         expected.frames.size());
    }
    return OnNvdec::verify();
  }
};

// The stand-in itself copies only within the device.
Outcome stays_on_the_gpu(const SimReport& counts, const PretendClip& clip) {
  std::uint64_t bytes = 0;
  for (const SimReport::Copy& copy : counts.copies) {
    if (copy.direction.find("host") != std::string::npos) bytes += copy.bytes;
  }
  if (bytes < clip.frame_bytes() / 2) return {};
  return {fmt::format(
      "The call copies {} bytes to and from the host, for {} frames of {} bytes.\nA mapped frame "
      "is device memory already. Give the kernel its address and pitch.",
      bytes, clip.frames, clip.frame_bytes())};
}

void skip_without_nvdec() {
  if (why_no_nvdec()) SKIP(fmt::format("Only the protocol was checked: {}.", *why_no_nvdec()));
}

}  // namespace

TEST_CASE("protocol check: decodes, maps and drains", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{kPlain}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{kOneFrame}), is_right());
}

TEST_CASE("protocol check: puts B-frames in order while surfaces are reused", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{kReordered}), is_right());
}

TEST_CASE("protocol check: shows 1080 of 1088 rows, and other crops", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{kTall}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{kCropped}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{kHalfShown}), is_right());
}

TEST_CASE("protocol check: decodes the largest frames", "[correctness][large]") {
  for (const PretendClip& clip : {kWidest, kTallest, kLargest}) {
    REQUIRE_THAT(answer_to(OnStandIn{clip}), is_right());
  }
}

// The simulator cannot finish the largest frame, and compares every pixel of this one.
TEST_CASE("protocol check: converts all of a million pixels", "[correctness][large]") {
  INFO("The kernel must reach every pixel. A grid of limited size needs a loop for that.");
  REQUIRE_THAT(answer_to(OnStandIn{kMegapixel}), is_right());
}

TEST_CASE("protocol check: throws and cleans up when a call fails", "[correctness]") {
  for (const FailingCall failing : {FailingCall{"cuvidCreateVideoParser", 0},
                                    {"cuvidCreateDecoder", 0},
                                    {"cuvidDecodePicture", 2},
                                    {"cuvidMapVideoFrame", 1},
                                    {"cuvidMapVideoFrame", kPlain.frames - 1}}) {
    INFO(fmt::format("Call {} of {} is made to fail.", failing.number + 1, failing.function));
    REQUIRE_THAT(answer_to(OnStandIn{kPlain, failing}), is_right());
  }
  INFO("The packet that ends the stream is made to fail.");
  REQUIRE_THAT(answer_to(OnStandIn{kPlain, {"cuvidParseVideoData", 0}}), is_right());
}

TEST_CASE("on NVDEC, H.264 matches FFmpeg bit for bit", "[correctness]") {
  skip_without_nvdec();
  for (const char* name : {"cropped.h264", "1080p.h264"}) {
    REQUIRE_THAT(answer_to(OnNvdec{name}), is_right());
  }
}

TEST_CASE("on NVDEC, HEVC matches FFmpeg bit for bit", "[correctness]") {
  skip_without_nvdec();
  REQUIRE_THAT(answer_to(OnNvdec{"small.h265"}), is_right());
}

TEST_CASE("protocol check: converts on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(OnStandIn{kPlain}), is_right());
}

// No gate tells a round trip from the solution: through pinned memory it takes only 10% longer.
TEST_CASE("protocol check: copies no frame through the host", "[build]") {
  if (!is_simulated()) SKIP("Only the simulator lists every copy.");
  REQUIRE_THAT(stays_on_the_gpu(counts_on(OnStandIn{kPlain}), kPlain), is_met());
}

TEST_CASE("protocol check: keeps the frames on the GPU", "[efficiency]") {
  REQUIRE_THAT(stays_on_the_gpu(counts_on(OnStandIn{kCropped}), kCropped), is_met());
}

TEST_CASE("on NVDEC, is faster than a round trip through the host", "[speed]") {
  skip_without_nvdec();
  REQUIRE_THAT(speed_on(OnKeptDecoder{"1080p.h265"}), meets_gate());
}
