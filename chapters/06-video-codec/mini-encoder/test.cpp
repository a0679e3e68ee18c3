#include <cstring>
#include <deque>

#include "../support/inter_picture.hpp"
#include "../support/key_picture.hpp"
#include "../support/nvdec.hpp"
#include "../support/scene.hpp"
#include "../support/stream_writer.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(encode_picture)> kEncodePicture{"encode_picture"};

// How far an answer may fall short of the CPU's encoder, on the same clip.
constexpr double kPsnrMargin = 1;  // in decibels
constexpr double kSizeFactor = 1.25;

// In fewer macroblocks than this, one free choice can move the PSNR or the size past those marks.
constexpr std::size_t kLeastToRate = 24;

struct Setting {
  Extent size;  // as shown
  int qp = 26;
  int pictures = 1;  // after the key picture
  int grain = 2;
  int chroma_qp = chroma_qp_for(qp);  // any other suits only clips that are too small to rate

  Qps qps() const { return {qp, chroma_qp}; }
};

// The outputs of one call.
struct Results {
  Output<Vector> vectors;
  Output<std::int16_t> levels;
  Output<std::uint8_t> reconstruction;

  Results(Problem& problem, std::size_t macroblocks)
      : vectors(problem, "vectors", macroblocks),
        levels(problem, "levels", macroblocks * kLevelsPerMacroblock),
        reconstruction(problem, "reconstruction", macroblocks * kLevelsPerMacroblock) {}

  void get_from(const Implementation& answer, const std::uint8_t* current,
                const std::uint8_t* reference, Extent size, Qps qps, cudaStream_t stream) const {
    kEncodePicture.in(answer)(current, reference, size.cols, size.rows, qps.luma, qps.chroma,
                              reinterpret_cast<short2*>(vectors.data()), levels.data(),
                              reconstruction.data(), stream);
  }

  EncodedPicture read(Extent size) const {
    EncodedPicture found{vectors.values(), {}, {size.cols, size.rows}};
    found.levels.resize(found.vectors.size());
    std::memcpy(found.levels.data(), levels.values().data(), levels.bytes());
    found.reconstruction.bytes = reconstruction.values();
    return found;
  }
};

Fault why_not_decodable(const EncodedPicture& picture, const Picture& reference, Qps qps) {
  const Fault fault = why_not_codable(picture.coded(), qps);
  return fault ? fault : drift_in(picture.reconstruction, picture.coded(), reference, qps);
}

struct Step {
  Given<std::uint8_t> current;
  Results results;

  Step(Problem& problem, const Picture& like)
      : current(problem, "current", like.bytes.size()), results(problem, macroblocks_in(like)) {}
};

// A clip: a key picture from the CPU, and then pictures that the answer codes, each from its own
// reconstruction of the one before.
struct Encode : Problem {
  Setting setting;
  Scene scene{coded_size(setting.size.cols), coded_size(setting.size.rows), random_number(), 0,
              setting.grain};
  EncodedPicture key = encode_key_picture(scene.picture(0), setting.qp);
  Given<std::uint8_t> reference{*this, "reference", key.reconstruction.bytes.size()};
  std::deque<Step> steps;
  std::vector<Picture> sources;

  explicit Encode(Setting how)
      : Problem(fmt::format("width = {}, height = {}, qp = {}", coded_size(how.size.cols),
                            coded_size(how.size.rows), how.qp)),
        setting(how) {
    reference.assign(key.reconstruction.bytes);
    for (int i = 0; i < setting.pictures; ++i) steps.emplace_back(*this, key.reconstruction);
  }

  // A search takes long, and only a whole picture can be judged.
  std::uint64_t simulated_steps() const override { return 20'000'000; }

  void prepare() override {
    scene.motion = random_number();
    sources.clear();
    for (Step& step : steps) {
      step.current.assign(
          sources.emplace_back(scene.picture(static_cast<int>(sources.size()) + 1)).bytes);
    }
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    const std::uint8_t* before = reference.data();
    for (const Step& step : steps) {
      step.results.get_from(answer, step.current.data(), before, {scene.height, scene.width},
                            setting.qps(), stream);
      before = step.results.reconstruction.data();
    }
  }

  const Picture& last_of(const std::vector<EncodedPicture>& clip) const {
    return (clip.empty() ? key : clip.back()).reconstruction;
  }

  struct Rating {
    Bytes stream;
    std::size_t bytes_after_key = 0;
    ErrorMeter errors;
  };

  Rating rate(const std::vector<EncodedPicture>& clip) const {
    StreamWriter writer({.width = setting.size.cols, .height = setting.size.rows}, setting.qp);
    Rating rating{.stream = writer.write(key.coded()), .errors = {}};
    for (std::size_t i = 0; i < clip.size(); ++i) {
      const Bytes picture = writer.write(clip[i].coded());
      rating.stream.insert(rating.stream.end(), picture.begin(), picture.end());
      rating.bytes_after_key += picture.size();
      rating.errors.add(sources[i], clip[i].reconstruction);
    }
    return rating;
  }

  Fault falls_short(const std::vector<EncodedPicture>& clip) const {
    std::vector<EncodedPicture> yardstick;
    yardstick.reserve(sources.size());
    for (const Picture& source : sources) {
      yardstick.push_back(encode_inter_picture(source, last_of(yardstick), setting.qp));
    }
    const Rating found = rate(clip);
    const Rating mark = rate(yardstick);
    std::string shortfalls;
    const auto ceiling =
        static_cast<std::size_t>(kSizeFactor * static_cast<double>(mark.bytes_after_key));
    if (found.bytes_after_key > ceiling) {
      shortfalls += fmt::format(
          "\nIts size is {} bytes, and the ceiling is {}. Poor vectors leave a large residual: is "
          "the whole range searched?",
          found.bytes_after_key, ceiling);
    }
    const auto check_psnr = [&](std::string_view part, double psnr, double floor) {
      if (psnr >= floor) return;
      shortfalls += fmt::format(
          "\nIts {0} has a PSNR of {1:.2f} dB, and the floor is {2:.2f} dB. Do the levels carry "
          "the whole {0} residual?",
          part, psnr, floor);
    };
    check_psnr("luma", found.errors.luma_psnr(), mark.errors.luma_psnr() - kPsnrMargin);
    check_psnr("chroma", found.errors.chroma_psnr(), mark.errors.chroma_psnr() - kPsnrMargin);
    if (shortfalls.empty()) return std::nullopt;
    return "the stream is valid and does not drift, but it is not good enough." + shortfalls;
  }

  virtual Fault second_opinion(const std::vector<EncodedPicture>&) const { return std::nullopt; }

  Fault verify() const override {
    std::vector<EncodedPicture> clip;
    for (const Step& step : steps) {
      EncodedPicture picture = step.results.read({scene.height, scene.width});
      const Fault fault = why_not_decodable(picture, last_of(clip), setting.qps());
      if (fault) return fmt::format("in picture {}, {}", clip.size() + 1, *fault);
      clip.push_back(std::move(picture));
    }
    if (key.levels.size() * clip.size() >= kLeastToRate) {
      if (Fault fault = falls_short(clip)) return fault;
    }
    return second_opinion(clip);
  }
};

// The same, and then the GPU's own decoder has the last word.
struct EncodeAndPlay : Encode {
  using Encode::Encode;

  Fault second_opinion(const std::vector<EncodedPicture>& clip) const override {
    const DecodedVideo played = decode_with_nvdec(rate(clip).stream);
    if (played.fault) return "NVDEC rejects the stream: " + *played.fault;
    if (played.frames.size() != clip.size() + 1) {
      return fmt::format("NVDEC finds {} pictures, and not {}.", played.frames.size(),
                         clip.size() + 1);
    }
    for (std::size_t i = 0; i < played.frames.size(); ++i) {
      const Picture& coded = (i == 0 ? key : clip[i - 1]).reconstruction;
      if (played.frames[i] != reframed(coded, setting.size.cols, setting.size.rows).bytes) {
        return fmt::format("NVDEC's picture {} is not the reconstruction.", i);
      }
    }
    return std::nullopt;
  }
};

// A camera that jumps: the new picture is the reference, moved by one vector.
struct Jump : Encode {
  int dx, dy;

  Jump(int right, int down) : Encode({.size = {64, 96}}), dx(right), dy(down) {}

  void prepare() override {
    const Picture& before = key.reconstruction;
    Picture moved = before;
    for (int component = 0; component < 3; ++component) {
      const PlaneOf<std::uint8_t> plane = moved.plane(component);
      for (int y = 0; y < plane.height; ++y) {
        for (int x = 0; x < plane.width; ++x) {
          plane.at(x, y) =
              before.plane(component).clamped(x + dx / plane.step, y + dy / plane.step);
        }
      }
    }
    sources = {moved};
    steps.front().current.assign(moved.bytes);
  }
};

// One picture of noise. The yardstick would take too long, so only the reconstruction is judged.
struct Largest : Problem {
  static constexpr int kSide = 8192;
  static constexpr std::size_t kBytes = std::size_t{kSide} * kSide * 3 / 2;

  Input<std::uint8_t> current{*this, "current", kBytes, whole_numbers(0, 255)};
  Input<std::uint8_t> reference{*this, "reference", kBytes, whole_numbers(0, 255)};
  Results results{*this, kBytes / kLevelsPerMacroblock};

  Largest() : Problem(fmt::format("width = {0}, height = {0}, qp = {1}", kSide, kHighestQp)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    results.get_from(answer, current.data(), reference.data(), {kSide, kSide}, {kHighestQp},
                     stream);
  }
  Fault verify() const override {
    const EncodedPicture picture = results.read({kSide, kSide});
    Picture before(kSide, kSide);
    before.bytes = reference.values();
    return why_not_decodable(picture, before, {kHighestQp});
  }
};

}  // namespace

TEST_CASE("codes a clip without drift, above the PSNR floor and below the size ceiling",
          "[correctness]") {
  REQUIRE_THAT(answer_to(Encode{{.size = {48, 80}, .qp = 24, .pictures = 2}}), is_right());
}

TEST_CASE("reconstructs noise and tiny pictures exactly, at the ends of the range of qp",
          "[correctness]") {
  REQUIRE_THAT(answer_to(Encode{{.size = {16, 16}, .qp = kLowestQp, .grain = 255}}), is_right());
  REQUIRE_THAT(answer_to(Encode{{.size = {32, 32}, .qp = kHighestQp, .grain = 255}}), is_right());
  REQUIRE_THAT(answer_to(Encode{{.size = {48, 16}, .qp = 35}}), is_right());
}

TEST_CASE("takes chroma_qp as it is given", "[correctness]") {
  for (const auto [luma, chroma] : {Qps{kLowestQp, kHighestQp}, Qps{kHighestQp, kLowestQp}}) {
    INFO(fmt::format("Here chroma_qp is {}.", chroma));
    REQUIRE_THAT(
        answer_to(Encode{{.size = {16, 16}, .qp = luma, .grain = 255, .chroma_qp = chroma}}),
        is_right());
  }
}

TEST_CASE("codes larger clips, finely and coarsely", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Encode{{.size = {80, 112}, .qp = 13, .pictures = 3}}), is_right());
  const Extent size = is_simulated() ? Extent{112, 176} : Extent{720, 1296};
  REQUIRE_THAT(answer_to(Encode{{.size = size, .qp = 37, .pictures = 2}}), is_right());
  // The test's own decoder has judged the others, so nothing is missed without the engine.
  if (!why_no_nvdec()) {
    REQUIRE_THAT(answer_to(EncodeAndPlay{{.size = {1080, 1920}, .qp = 22, .pictures = 2}}),
                 is_right());
  }
}

TEST_CASE("follows motion that goes just past the range of the vectors", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Jump{16, 0}), is_right());
  REQUIRE_THAT(answer_to(Jump{0, 16}), is_right());
}

TEST_CASE("codes the widest, the tallest and the largest picture", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Encode{{.size = {16, 8192}}}), is_right());
  REQUIRE_THAT(answer_to(Encode{{.size = {8192, 16}}}), is_right());
  REQUIRE_THAT(answer_to(Largest{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Encode{{.size = {48, 64}}}), is_right());
}

TEST_CASE("compares several pixels with one instruction", "[efficiency]") {
  constexpr int kMacroblocks = 8;
  constexpr int kWarpWideDifferences = 1024 * 256 / 32;  // for each macroblock, a byte at a time
  const auto instructions = [](const Counts& each) { return each.instructions; };
  REQUIRE_THAT(
      at_most(
          counts_on(Encode{{.size = {16, 16 * kMacroblocks}}}), instructions,
          kMacroblocks * kWarpWideDifferences * 7 / 2, "warp-wide instructions",
          "Nearly all of an encoder's work is the search. Use your fast one from motion-search."),
      is_met());
}

TEST_CASE("beats an encoder with the slow search", "[speed]") {
  REQUIRE_THAT(speed_on(Encode{{.size = {1088, 1920}, .pictures = 2}}), meets_gate());
}
