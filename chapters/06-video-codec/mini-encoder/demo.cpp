// Encodes a Y4M file, or a made-up scene, to an H.264 file that any player shows.

#include <chrono>
#include <cstring>
#include <functional>
#include <memory>

#include <fmt/format.h>

#include "../support/inter_picture.hpp"
#include "../support/key_picture.hpp"
#include "../support/scene.hpp"
#include "../support/y4m.hpp"
#include "api.hpp"
#include "demo_options.hpp"
#include "harness/allocation.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/demo.hpp"
#include "harness/gpu.hpp"
#include "harness/simulator.hpp"
#include "output_file.hpp"
#include "preview.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(encode_picture)> kEncodePicture{"encode_picture"};

constexpr std::size_t kKeyInterval = 120;  // a player can start at a key picture, and nowhere else

// Adds up the time that some stage takes.
class Stage {
 public:
  template <class Work>
  void run(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  double seconds() const { return seconds_; }

 private:
  double seconds_ = 0;
};

// The answer, with its buffers. Each reconstruction stays on the GPU as the next reference.
class GpuEncoder {
 public:
  GpuEncoder(const Implementation& answer, const Picture& like, int qp)
      : answer_(answer),
        qp_(qp),
        macroblocks_(macroblocks_in(like)),
        picture_bytes_(like.bytes.size()) {}

  void start_from(const Picture& key) {
    reconstruction_->write(0, std::as_bytes(std::span(key.bytes)));
    // The upload may still be in flight, and the answer's stream would not wait for it.
    require_cuda(cudaDeviceSynchronize(), "upload the key picture");
  }

  // The result is valid until the next call.
  CodedPicture encode(const Picture& source) {
    std::swap(reference_, reconstruction_);
    std::memcpy(host_current_.data(), source.bytes.data(), picture_bytes_);
    copy(current_, host_current_);
    kEncodePicture.in(answer_)(as<std::uint8_t>(current_), as<std::uint8_t>(*reference_),
                               source.width, source.height, qp_, chroma_qp_for(qp_),
                               as<short2>(vectors_), as<std::int16_t>(levels_),
                               as<std::uint8_t>(*reconstruction_), gpu().stream);
    wait_for_answer();
    copy(host_vectors_, vectors_);
    copy(host_levels_, levels_);
    require_cuda(cudaStreamSynchronize(gpu().stream), "download the levels");
    return {{as<Vector>(host_vectors_), macroblocks_},
            {as<MacroblockLevels>(host_levels_), macroblocks_}};
  }

  void download_reconstruction(Picture& picture) const {
    reconstruction_->read(0, std::as_writable_bytes(std::span(picture.bytes)));
  }

 private:
  template <class T>
  static T* as(const Allocation& memory) {
    return reinterpret_cast<T*>(memory.data());
  }
  static void copy(const Allocation& to, const Allocation& from) {
    require_cuda(
        cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDefault, gpu().stream),
        "copy a picture");
  }

  const Implementation& answer_;
  int qp_;
  std::size_t macroblocks_;
  std::size_t picture_bytes_;
  Allocation current_{Memory::device, picture_bytes_};
  Allocation vectors_{Memory::device, macroblocks_ * sizeof(Vector)};
  Allocation levels_{Memory::device, macroblocks_ * sizeof(MacroblockLevels)};
  Allocation host_current_{Memory::pinned, current_.size()};
  Allocation host_vectors_{Memory::pinned, vectors_.size()};
  Allocation host_levels_{Memory::pinned, levels_.size()};
  std::unique_ptr<Allocation> reference_ =
      std::make_unique<Allocation>(Memory::device, picture_bytes_);
  std::unique_ptr<Allocation> reconstruction_ =
      std::make_unique<Allocation>(Memory::device, picture_bytes_);
};

struct Source {
  VideoFormat format;
  std::function<std::optional<Picture>()> next;
};

Source source_for(const DemoOptions& options) {
  if (!options.input.empty()) {
    const auto reader = std::make_shared<Y4mReader>(options.input);
    return {reader->format(), [reader] { return reader->next(); }};
  }
  const Scene scene = is_simulated() ? Scene{96, 64, 1, 2} : Scene{1920, 1080, 1, 2};
  const int frames = is_simulated() ? 10 : 60;
  return {{.width = scene.width, .height = scene.height}, [=, time = 0]() mutable {
            return time < frames ? std::optional(scene.picture(time++)) : std::nullopt;
          }};
}

struct Totals {
  std::size_t frames = 0;
  std::size_t bytes = 0;
  ErrorMeter errors;
  Stage key_pictures;
  Stage gpu;
  Stage entropy_coding;
  Stage preview;
  Stage all;
};

void report(const Totals& totals, const VideoFormat& format, const DemoOptions& options) {
  const auto frames = static_cast<double>(totals.frames);
  const double rate = 1.0 * format.frame_rate.numerator / format.frame_rate.denominator;
  const auto bytes = static_cast<double>(totals.bytes);
  fmt::print("{} {} of {} x {} at qp {}: {} bytes, {:.3g} Mbit/s, {:.1f}% of the raw size.\n",
             totals.frames, totals.frames == 1 ? "frame" : "frames", format.width, format.height,
             options.qp, totals.bytes, 8e-6 * bytes * rate / frames,
             100 * bytes / (1.5 * format.width * format.height * frames));
  fmt::print("PSNR: luma {:.2f} dB, chroma {:.2f} dB.\n", totals.errors.luma_psnr(),
             totals.errors.chroma_psnr());
  if (is_simulated()) {
    fmt::print("Wrote {}.\n", options.output.string());
    return;
  }
  const double seconds =
      totals.key_pictures.seconds() + totals.gpu.seconds() + totals.entropy_coding.seconds();
  const auto each = [&](const Stage& stage) { return 1000 * stage.seconds() / frames; };
  fmt::print(
      "For each frame on {}: copies and kernels {:.2f} ms, entropy coding {:.2f} ms, key pictures "
      "{:.2f} ms.\n",
      gpu().name, each(totals.gpu), each(totals.entropy_coding), each(totals.key_pictures));
  fmt::print(
      "Wrote {}, encoded at {:.0f} frames a second ({:.0f} with input, checks and output).\n",
      options.output.string(), frames / seconds,
      frames / (totals.all.seconds() - totals.preview.seconds()));
}

// Returns what is wrong with the answer, if anything is.
Fault encode_all(const Implementation& answer, const Source& source, const DemoOptions& options,
                 Totals& totals) {
  const VideoFormat& format = source.format;
  OutputFile stream(options.output);
  std::optional<OutputFile> raw;
  if (!options.reconstruction.empty()) raw.emplace(options.reconstruction);
  std::optional<Preview> preview;
  if (options.input.empty()) preview.emplace(format.width, format.height);
  StreamWriter writer(format, options.qp);
  Picture decoded(coded_size(format.width), coded_size(format.height));
  Picture reference = decoded;
  GpuEncoder encoder(answer, decoded, options.qp);

  for (; const std::optional<Picture> frame = source.next(); ++totals.frames) {
    const Picture picture = reframed(*frame, decoded.width, decoded.height);
    std::optional<EncodedPicture> key;
    CodedPicture coded;
    if (totals.frames % kKeyInterval == 0) {
      totals.key_pictures.run([&] {
        key = encode_key_picture(picture, options.qp);
        encoder.start_from(key->reconstruction);
      });
      coded = key->coded();
      decoded = key->reconstruction;
    } else {
      totals.gpu.run([&] { coded = encoder.encode(picture); });
      if (Fault fault = why_not_codable(coded, {options.qp})) return fault;
      std::swap(reference, decoded);
      encoder.download_reconstruction(decoded);
      if (Fault fault = drift_in(decoded, coded, reference, {options.qp})) return fault;
    }

    Bytes bytes;
    totals.entropy_coding.run([&] { bytes = writer.write(coded); });
    stream.append(bytes);
    totals.bytes += bytes.size();
    const Picture shown = reframed(decoded, format.width, format.height);
    totals.errors.add(*frame, shown);
    if (raw) raw->append(shown.bytes);
    if (preview) totals.preview.run([&] { preview->add(*frame, shown); });
  }
  stream.keep();
  if (raw) raw->keep();
  if (preview) totals.preview.run([&] { preview->save(); });
  return std::nullopt;
}

}  // namespace

int kernelcraft::run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  if (std::ranges::count(arguments, "--help") > 0) {
    fmt::print("{}\n", demo_usage());
    return 0;
  }
  const DemoOptions options = parse_demo_options(arguments);
  const Source source = source_for(options);
  Totals totals;
  Fault fault;
  totals.all.run([&] { fault = encode_all(answer, source, options, totals); });
  if (fault) {
    fmt::print(stderr, "The answer is wrong, so nothing was written. In frame {}, {}\n",
               totals.frames + 1, *fault);
    return 1;
  }
  report(totals, source.format, options);
  if (options.input.empty()) {
    fmt::print("{} shows the decoded luma, and beside it {} times its error.\n", Preview::kFile,
               Preview::kErrorGain);
  }
  return 0;
}
