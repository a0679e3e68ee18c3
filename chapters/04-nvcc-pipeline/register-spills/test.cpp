#include <algorithm>
#include <array>
#include <vector>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "base/demangle.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(decode)> kDecode{"decode"};

struct Decode : Problem {
  std::size_t tracks;
  std::size_t length;
  std::size_t order;
  Input<unsigned> residuals{*this, "residuals", {length, tracks}, any_bits()};
  Input<unsigned> weights{*this, "weights", {order, tracks}, any_bits()};
  Output<unsigned> samples{*this, "samples", {length, tracks}};

  Decode(int track_count, int sample_count, int weight_count)
      : Problem(fmt::format("tracks = {}, length = {}, order = {}", track_count, sample_count,
                            weight_count)),
        tracks(track_count),
        length(sample_count),
        order(weight_count) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kDecode.in(answer)(residuals.data(), weights.data(), samples.data(), static_cast<int>(tracks),
                       static_cast<int>(length), static_cast<int>(order), stream);
  }

  Fault verify() const override {
    // Only parts of a huge output are compared, and its tracks are short.
    if (samples.is_huge()) {
      return samples.compare(
          [&](std::size_t t, std::size_t track) { return decoded(track, t + 1).back(); });
    }
    std::vector<unsigned> expected(length * tracks);
    parallel_ranges(tracks, 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t track = begin; track < end; ++track) {
        const std::vector<unsigned> own = decoded(track, length);
        for (std::size_t t = 0; t < length; ++t) expected[t * tracks + track] = own[t];
      }
    });
    return samples.compare([&](std::size_t i) { return expected[i]; });
  }

  // The first `count` samples of a track.
  std::vector<unsigned> decoded(std::size_t track, std::size_t count) const {
    std::array<unsigned, kMostOrder> weight{};
    for (std::size_t k = 0; k < order; ++k) weight[k] = weights(k, track);
    std::vector<unsigned> own(count);
    for (std::size_t t = 0; t < count; ++t) {
      unsigned prediction = 0;
      for (std::size_t k = 0; k < std::min(order, t); ++k) prediction += weight[k] * own[t - 1 - k];
      own[t] = residuals(t, track) + (prediction >> 8);
    }
    return own;
  }

  Work work() const override {
    return Work::bytes((2 * length + order) * tracks * sizeof(unsigned));
  }
};

// Only the cubin can tell: spills are ptxas's doing, and are not in the PTX.
Outcome needs_no_stack(const std::string& kernel, const Image& cubin, const Image& ptx) {
  const sim::ptx::KernelResources used = sim::ptx::read_resources(cubin.contents, kernel);
  if (used.stack_bytes == 0) return {};
  const std::string name = demangle_symbol(kernel);
  return {fmt::format(
      "For sm_{}, {} has {} registers and a stack frame of {} bytes in local memory.\n{}",
      cubin.architecture, name.substr(0, name.find('(')), used.registers, used.stack_bytes,
      has_instruction(ptx.contents, ".local")
          ? "The PTX has a .local array already: some index is not known when compiling, or an "
            "address is passed to a function that is not inlined."
          : "The PTX has no .local array, so ptxas ran out of registers and spilled. What limits "
            "them? Look at the launch bounds, and at -maxrregcount if you gave it.")};
}

}  // namespace

TEST_CASE("decodes with every order", "[correctness]") {
  for (int order = 1; order <= kMostOrder; ++order) {
    REQUIRE_THAT(answer_to(Decode{3, order + 3, order}), is_right());
  }
}

TEST_CASE("decodes any number of tracks, of any length", "[correctness]") {
  for (const int length : {0, 1, 31, 32, 33, 70}) {
    REQUIRE_THAT(answer_to(Decode{33, length, kMostOrder}), is_right());
  }
  for (const int tracks : {0, 1, 257, 1025}) {
    REQUIRE_THAT(answer_to(Decode{tracks, 4, 2}), is_right());
  }
}

TEST_CASE("decodes many tracks, and long ones", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Decode{70'001, 5, 3}), is_right());
  REQUIRE_THAT(answer_to(Decode{3, 65'535, kMostOrder}), is_right());
  REQUIRE_THAT(answer_to(Decode{kBeyondFloat, 1, 1}), is_right());
  // In these two, every array has 2^30 elements.
  REQUIRE_THAT(answer_to(Decode{1 << 27, 8, 8}), is_right());
  REQUIRE_THAT(answer_to(Decode{1 << 30, 1, 1}), is_right());
}

TEST_CASE("uses no local memory", "[build]") {
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    for (const Image& cubin : loadable_images(Image::Kind::Cubin)) {
      if (cubin.architecture != ptx.architecture) continue;
      for (const std::string& kernel : kernels_in(ptx.contents)) {
        REQUIRE_THAT(needs_no_stack(kernel, cubin, ptx), is_met());
      }
    }
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Decode{64, 20, 4}), is_right());
}

TEST_CASE("keeps the weights and the earlier samples in registers", "[efficiency]") {
  constexpr int kWarps = 2;
  constexpr int kLength = 64;
  constexpr int kMostPerSample = 6;
  const auto loads = [](const Counts& counts) {
    return counts.global_loads.requests + counts.shared_loads.requests;
  };
  REQUIRE_THAT(at_most(counts_on(Decode{32 * kWarps, kLength, kMostOrder}), loads,
                       kWarps * kLength * kMostPerSample, "loads from global or shared memory",
                       "Each weight and each residual need be loaded only once."),
               is_met());
}

TEST_CASE("beats arrays in local memory", "[speed]") {
  REQUIRE_THAT(speed_on(Decode{2048 * gpu().multiprocessors, 128, kMostOrder}), meets_gate());
}
