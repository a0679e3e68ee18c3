#include <cmath>

#include "../support/nvdec.hpp"
#include "api.hpp"
#include "harness/harness.hpp"
#include "nvenc_driver.hpp"
#include "stand_in.hpp"

using namespace kernelcraft;
using video::Picture;

namespace {

const Entry<decltype(encode_h264)> kEncode{"encode_h264"};

constexpr double kLeastPsnr = 35;

Picture to_nv12(const std::uint32_t* rgba, int width, int height) {
  Picture picture(width, height);
  const auto weigh = [&](int x, int y, int red, int green, int blue) {
    const auto channel = [&](int shift) {
      return static_cast<int>(rgba[y * width + x] >> shift & 0xFF);
    };
    return red * channel(0) + green * channel(8) + blue * channel(16);
  };
  const auto chroma = [&](int x, int y, int red, int green, int blue) {
    int sum = 512;
    for (int i = 0; i < 4; ++i) sum += weigh(2 * x + i % 2, 2 * y + i / 2, red, green, blue);
    return 128 + (sum >> 10);
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      picture.plane(0).at(x, y) = 16 + ((weigh(x, y, 47, 157, 16) + 128) >> 8);
      if (x >= width / 2 || y >= height / 2) continue;
      picture.plane(1).at(x, y) = chroma(x, y, -26, -86, 112);
      picture.plane(2).at(x, y) = chroma(x, y, 112, -102, -10);
    }
  }
  return picture;
}

struct Encoding : Problem {
  EncodeSettings settings;
  std::size_t frame_pixels = static_cast<std::size_t>(settings.width) * settings.height;
  Given<std::uint32_t> rgba{*this, "rgba", settings.frames * frame_pixels};
  std::vector<Picture> frames;
  std::vector<std::uint8_t> returned;

  Encoding(const char* encoder, EncodeSettings chosen)
      : Problem(fmt::format("{}, {} frames of {} x {}, b_frames = {}", encoder, chosen.frames,
                            chosen.width, chosen.height, chosen.b_frames)),
        settings(chosen) {}

  // Waves of colour that move, so that no two frames are alike, and yet each compresses well.
  void prepare() override {
    const auto start = static_cast<double>(random_number() % 1000);
    std::vector<std::uint32_t> pixels;
    frames.clear();
    for (int frame = 0; frame < settings.frames; ++frame) {
      std::vector<std::uint32_t> wave(2 * (settings.width + settings.height));
      for (std::size_t i = 0; i < wave.size(); ++i) {
        wave[i] = std::lround(128 + 120 * std::sin(start + 0.23 * frame + 0.05 * double(i)));
      }
      for (int y = 0; y < settings.height; ++y) {
        for (int x = 0; x < settings.width; ++x) {
          pixels.push_back(wave[2 * x + y] | wave[x + 2 * y] << 8 | wave[x] << 16 | 0xFF000000);
        }
      }
      frames.push_back(to_nv12(&pixels[frame * frame_pixels], settings.width, settings.height));
    }
    rgba.assign(pixels);
  }

  void encode(const Implementation& answer, const NV_ENCODE_API_FUNCTION_LIST& nvenc,
              cudaStream_t stream) {
    cudaStreamSynchronize(stream);  // the contract promises an idle stream
    returned = kEncode.in(answer)(nvenc, current_context(),
                                  reinterpret_cast<const uchar4*>(rgba.data()), settings, stream);
  }

  Fault plays_back() const {
    const DecodedVideo video = decode_with_nvdec(returned);
    if (video.fault) return "the stream does not decode. " + *video.fault;
    if (video.width != settings.width || video.height != settings.height ||
        video.frames.size() != frames.size()) {
      return fmt::format("the stream decodes to {} frames of {} x {}.", video.frames.size(),
                         video.width, video.height);
    }
    for (std::size_t frame = 0; frame < frames.size(); ++frame) {
      Picture decoded(video.width, video.height);
      decoded.bytes = video.frames[frame];
      video::ErrorMeter meter;
      meter.add(frames[frame], decoded);
      if (std::min(meter.luma_psnr(), meter.chroma_psnr()) >= kLeastPsnr) continue;
      return fmt::format(
          "frame {} decodes with a PSNR of {:.1f} dB in luma and {:.1f} dB in "
          "chroma, and each must reach {} dB.",
          frame, meter.luma_psnr(), meter.chroma_psnr(), kLeastPsnr);
    }
    return std::nullopt;
  }
};

struct OnStandIn : Encoding {
  Fault fault;

  explicit OnStandIn(EncodeSettings chosen) : Encoding("the stand-in", chosen) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const NvencStandIn nvenc(settings, current_context(), stream);
    try {
      encode(answer, NvencStandIn::functions(), stream);
    } catch (...) {
      if (!nvenc.broken_rule()) throw;
    }
    fault = nvenc.broken_rule();
    if (!fault) fault = nvenc.work_left();
    if (!fault) fault = wrong_frames(nvenc.submitted());
    if (!fault && returned != nvenc.bitstream()) {
      fault = fmt::format(
          "the result ({} bytes) differs from what the encoder gave ({}).\nAppend each locked "
          "buffer's bitstreamSizeInBytes bytes in turn, and before you unlock it.",
          returned.size(), nvenc.bitstream().size());
    }
  }
  Fault verify() const override { return fault; }

  Fault wrong_frames(const std::vector<Picture>& submitted) const {
    if (submitted.size() != frames.size()) {
      return fmt::format("{} frames were submitted.", submitted.size());
    }
    for (std::size_t frame = 0; frame < frames.size(); ++frame) {
      const std::vector<std::uint8_t>& expected = frames[frame].bytes;
      const auto [wanted, found] = std::ranges::mismatch(expected, submitted[frame].bytes);
      if (wanted == expected.end()) continue;
      const auto at = wanted - expected.begin();
      return fmt::format(
          "the encoder read {} and not {} in row {}, column {} of frame {}.\nIt takes frames in "
          "display order, in rows of the registered pitch, with the chroma from row {} on.",
          *found, *wanted, at / settings.width, at % settings.width, frame, settings.height);
    }
    return std::nullopt;
  }
};

struct OnStandInPlayedBack : OnStandIn {
  using OnStandIn::OnStandIn;

  Fault verify() const override { return fault ? fault : plays_back(); }
};

struct OnNvenc : Encoding {
  explicit OnNvenc(EncodeSettings chosen) : Encoding("NVENC", chosen) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    encode(answer, nvenc_driver(), stream);
  }
  Fault verify() const override { return plays_back(); }
};

}  // namespace

// The settings are: width, height, frames, QP, B-frames.

TEST_CASE("protocol check: sets up a session, and encodes without B-frames", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 1, 1, 0}}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 6, 51, 0}}), is_right());
}

TEST_CASE("protocol check: registers rows whose width is no multiple of 4", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{{162, 70, 2, 26, 0}}), is_right());
}

TEST_CASE("protocol check: waits for B-frames, reuses its ring, and flushes", "[correctness]") {
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 2, 24, 3}}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 5, 18, 1}}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 5, 33, 2}}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{{160, 64, 19, 28, 4}}), is_right());
}

TEST_CASE("protocol check: encodes the largest frames", "[correctness][large]") {
  REQUIRE_THAT(answer_to(OnStandIn{{4096, 64, 2, 26, 1}}), is_right());
  REQUIRE_THAT(answer_to(OnStandIn{{160, 4096, 1, 26, 0}}), is_right());
  // The stand-in reads a frame whole, and the simulator would convert only a sample of this one.
  if (!is_simulated()) REQUIRE_THAT(answer_to(OnStandIn{{4096, 4096, 1, 26, 0}}), is_right());
}

TEST_CASE("protocol check: encodes all of a million pixels", "[correctness][large]") {
  INFO("The kernel must reach every pixel. A grid of limited size needs a loop for that.");
  REQUIRE_THAT(answer_to(OnStandIn{{1280, 832, 1, 26, 0}}), is_right());
}

TEST_CASE("protocol check: NVDEC plays the stand-in's stream", "[correctness]") {
  if (why_no_nvdec()) SKIP(fmt::format("Needs NVDEC: {}.", *why_no_nvdec()));
  REQUIRE_THAT(answer_to(OnStandInPlayedBack{{322, 180, 9, 20, 2}}), is_right());
}

TEST_CASE("on NVENC, makes a stream that decodes close to its frames", "[correctness]") {
  if (why_no_nvenc()) SKIP(fmt::format("Only the protocol was checked: {}.", *why_no_nvenc()));
  if (why_no_nvdec()) SKIP(fmt::format("The stream cannot be judged: {}.", *why_no_nvdec()));
  REQUIRE_THAT(answer_to(OnNvenc{{640, 360, 5, 20, 0}}), is_right());
  REQUIRE_THAT(answer_to(OnNvenc{{322, 180, 24, 20, 2}}), is_right());
}

TEST_CASE("protocol check: converts on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(OnStandIn{{160, 64, 2, 20, 0}}), is_right());
}
