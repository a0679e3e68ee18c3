#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(apply_filter)> kApplyFilter{"apply_filter"};

constexpr std::size_t kTaps = 63;
constexpr std::size_t kLongest = (std::size_t{1} << 31) - kTaps;  // then in has 2^31 - 1 floats

// Sums of small whole numbers are exact in any order. Real ones show lost precision.
enum class Numbers { whole, real };

struct Filter : Problem {
  std::size_t n;
  bool is_exact;
  Values elements = is_exact ? whole_numbers(-100, 100) : signed_reals();
  Input<float> in{*this, "in", n + kTaps - 1, elements};
  Input<float> weights{*this, "weights", kTaps, elements};
  Output<float> out{*this, "out", n};

  Filter(std::size_t length, Numbers numbers)
      : Problem(fmt::format("n = {}", length)), n(length), is_exact(numbers == Numbers::whole) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kApplyFilter.in(answer)(in.data(), weights.data(), out.data(), n, stream);
  }
  // A copy of the input makes the oracle faster, but of a huge output only parts are compared.
  Fault verify() const override {
    return in.is_huge() ? compare_with(in) : compare_with(in.values());
  }
  template <class Array>
  Fault compare_with(const Array& signal) const {
    const std::vector<float> taps = weights.values();
    return out.compare([&](std::size_t i) {
      FloatSum sum;
      for (std::size_t k = 0; k < kTaps; ++k) sum.add(double{taps[k]} * signal[i + k]);
      return is_exact ? Approximately{sum.value(), 0} : sum.within_rounding();
    });
  }
  Work work() const override { return Work::flops(2 * kTaps * n, 2 * n * sizeof(float)); }
};

}  // namespace

TEST_CASE("filters short signals of awkward lengths", "[correctness]") {
  for (const std::size_t n :
       {1000, 1, 2, 3, 5, 6, 62, 63, 64, 255, 256, 257, 1024, 1025, 20011, 0}) {
    REQUIRE_THAT(answer_to(Filter{n, Numbers::real}), is_right());
  }
}

TEST_CASE("filters long signals", "[correctness][large]") {
  for (const std::size_t n : {std::size_t{300007}, std::size_t{kBeyondFloat}, kLongest}) {
    REQUIRE_THAT(answer_to(Filter{n, Numbers::whole}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Filter{1500, Numbers::real}), is_right());
}

TEST_CASE("really reads its weights from constant memory", "[efficiency]") {
  const bool does = counts_on(Filter{4096, Numbers::whole}).total().constant_loads >= kTaps;
  const Fault fault = "The file has a load from constant memory, but the filter does not use it.";
  REQUIRE_THAT(Outcome{does ? Fault() : fault}, is_met());
}

TEST_CASE("is timed against weights in global memory", "[speed]") {
  // Each input is read 63 times, so the caches set the pace, whatever the size.
  REQUIRE_THAT(speed_on(Filter{1 << 23, Numbers::whole}), meets_gate());
}
