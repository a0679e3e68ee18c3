#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/row_checks.hpp"
#include "api.hpp"
#include "harness/harness.hpp"
#include "oracle.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(sample_token)> kSampleToken{"sample_token"};

constexpr float kMasked = -std::numeric_limits<float>::infinity();

struct Size {
  std::size_t batch, vocabulary;
};

struct Place {
  std::uint64_t key;
  std::size_t row, token, vocabulary;

  float noise(std::uint64_t draw = 0) const {
    return signed_reals().at<float>(key + draw, row * vocabulary + token);
  }
  bool is_outlier() const { return token == outlier_column(key, row, vocabulary); }
};

struct Logits {
  const char* name;
  float (*at)(Place);
};

// They thin out towards the top, as a model's do.
float bell(Place p) { return p.is_outlier() ? 9 : 3 * (p.noise(0) + p.noise(1) + p.noise(2)); }

constexpr Logits kOrdinary{"ordinary logits", bell};
constexpr Logits kNegative{"negative logits", [](Place p) { return bell(p) - 20; }};
constexpr Logits kExtreme{"logits near 1,024 or -1,024", [](Place p) {
                            return p.row % 2 == 0 ? 1024 - 40 * std::abs(p.noise())
                                                  : -1024 + 40 * std::abs(p.noise());
                          }};
constexpr Logits kTied{"three values of logits", [](Place p) { return std::round(p.noise()) + 4; }};
constexpr Logits kZeros{"logits of 0 and -0", [](Place p) { return 0 * p.noise(); }};
constexpr Logits kRising{"rising logits",
                         [](Place p) { return 8 * float(p.token) / float(p.vocabulary); }};
// All the likely tokens fall to a few of a block's threads, or to one.
constexpr Logits kStrided{"a likely token every 1,024",
                          [](Place p) { return p.noise() + (p.token % 1024 == 0 ? 3.0F : 0.0F); }};
constexpr Logits kFewAllowed{"nearly all masked", [](Place p) {
                               const float share = float(p.row % 4 * 4) / float(p.vocabulary);
                               const bool is_allowed = std::abs(p.noise(3)) < share;
                               return is_allowed || p.is_outlier() ? p.noise() : kMasked;
                             }};

struct Sampling : Problem {
  Size size;
  Settings settings;
  Bf16Computed logits;
  Given<float> uniform{*this, "uniform", size.batch};
  Output<int> tokens{*this, "tokens", size.batch};

  Sampling(Size extent, Settings chosen, Logits kind = kOrdinary)
      : Problem(
            fmt::format("batch = {}, vocabulary = {}, temperature = {}, top_k = {}, top_p = {}, {}",
                        extent.batch, extent.vocabulary, chosen.temperature, chosen.top_k,
                        chosen.top_p, kind.name)),
        size(extent),
        settings(chosen),
        logits(*this, "logits", {size.batch, size.vocabulary},
               [kind, n = size.vocabulary](std::uint64_t key, std::size_t i) {
                 return nearest_bf16(kind.at({key, i / n, i % n, n}));
               }) {}

  Ranking ranking_of(std::size_t row) const {
    std::vector<Bf16> all(size.vocabulary);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = logits[row * size.vocabulary + i];
    return {all, settings};
  }

  // Some rows get the ends of the range, which show the last token that is kept, and the first.
  virtual float uniform_of(std::size_t row, float random) const {
    return row % 8 == 1 ? Ranking::kBelowOne : row % 8 == 3 ? 0 : random;
  }

  void prepare() override {
    constexpr Values kUniform{0, 1 << 24, 0x1p-24F};
    std::vector<float> numbers(size.batch);
    for (std::size_t row = 0; row < size.batch; ++row) {
      numbers[row] = uniform_of(row, kUniform.at<float>(random_number(), row));
    }
    uniform.assign(numbers);
  }

  void sample_into(int* results, const Implementation& answer, cudaStream_t stream) const {
    kSampleToken.in(answer)(logits.elements(), uniform.data(), results, int(size.batch),
                            int(size.vocabulary), settings.temperature, int(settings.top_k),
                            settings.top_p, stream);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    sample_into(tokens.data(), answer, stream);
  }

  Fault verify() const override {
    const std::vector<int> found = tokens.values();
    const std::vector<float> numbers = uniform.values();
    std::vector<Fault> faults(size.batch);
    parallel_for(size.batch, [&](std::size_t row) {
      faults[row] = Output<int>::is_poison(found[row])
                        ? "was never written."
                        : ranking_of(row).judge(found[row], numbers[row]);
    });
    const auto first = std::ranges::find_if(faults, &Fault::has_value);
    if (first == faults.end()) return std::nullopt;
    return fmt::format("tokens[{}] {}", first - faults.begin(), first->value_or(""));
  }

  // Only whole results can be judged, so every problem here fits.
  std::uint64_t simulated_steps() const override { return 60'000'000; }
};

// Two calls, with uniform numbers at which the last bit of a sum decides.
struct OnBorders : Sampling {
  Output<int> again{*this, "tokens of a second call", size.batch};

  using Sampling::Sampling;

  float uniform_of(std::size_t row, float random) const override {
    return ranking_of(row).border_near(random);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    sample_into(tokens.data(), answer, stream);
    sample_into(again.data(), answer, stream);
  }
  Fault verify() const override {
    if (Fault fault = Sampling::verify()) return fault;
    if (tokens.values() == again.values()) return std::nullopt;
    return "Two calls with the same arguments gave different tokens.\nA sum of floats depends on "
           "their order, and atomics have no fixed order. Add the weights in an order of your own.";
  }
};

}  // namespace

TEST_CASE("takes the most likely token if there is no choice", "[correctness]") {
  for (const std::size_t vocabulary : {100, 1, 33, 2056}) {
    REQUIRE_THAT(answer_to(Sampling{{3, vocabulary}, {0, 50, 1}}), is_right());
  }
  for (const Settings settings : {Settings{64, 1, 1}, Settings{64, 5, 0}}) {
    REQUIRE_THAT(answer_to(Sampling{{2, 1025}, settings, kNegative}), is_right());
  }
  REQUIRE_THAT(answer_to(Sampling{{0, 8}, {}}), is_right());
}

TEST_CASE("applies the temperature, then top_k, then top_p", "[correctness]") {
  for (const Settings settings : {Settings{3, 6, 1}, Settings{2, 8, 0.7F}}) {
    REQUIRE_THAT(answer_to(Sampling{{16, 45}, settings}), is_right());
  }
  REQUIRE_THAT(answer_to(Sampling{{8, 5}, {64, 1024, 1}}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{3, 3001}, {1, 20, 0.9F}, kNegative}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 8200}, {0.75F, 12, 1}}), is_right());
}

TEST_CASE("is stable, however large or small the logits", "[correctness]") {
  for (const float temperature : {1.0F / 64, 8.0F}) {
    REQUIRE_THAT(answer_to(Sampling{{6, 24}, {temperature, 6, 1}, kExtreme}), is_right());
  }
}

TEST_CASE("ranks equal logits by their index", "[correctness]") {
  REQUIRE_THAT(answer_to(Sampling{{4, 40}, {0, 1, 1}, kTied}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{4, 40}, {2, 15, 1}, kTied}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 2504}, {1, 9, 1}, kZeros}), is_right());
}

TEST_CASE("never takes a masked token", "[correctness]") {
  REQUIRE_THAT(answer_to(Sampling{{10, 64}, {1, 10, 1}, kFewAllowed}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 2500}, {1, 10, 1}, kFewAllowed}), is_right());
}

TEST_CASE("gives the same tokens every time", "[build]") {
  if (!is_simulated()) SKIP("Only the simulator is sure to change the order of the threads.");
  REQUIRE_THAT(answer_to(OnBorders{{12, 100}, {4, 70, 1}}), is_right());
}

TEST_CASE("samples from real vocabularies", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Sampling{{2, 50257}, {0.8F, 20, 0.95F}}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 16384}, {8, 24, 1}, kStrided}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 20000}, {1, 10, 1}, kTied}), is_right());
}

TEST_CASE("takes the largest top_k, vocabulary and batch", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Sampling{{2, 2200}, {64, 1024, 1}}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 1 << 18}, {1, 3, 1}}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{2, 100'000}, {1, 3, 1}, kRising}), is_right());
  REQUIRE_THAT(answer_to(Sampling{{4096, 3}, {8, 2, 1}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Sampling{{4, 500}, {1, 5, 1}}), is_right());
}

TEST_CASE("needs only a few passes over the logits", "[efficiency]") {
  constexpr std::size_t kVocabulary = 49152;
  constexpr const char* kAdvice = "Narrow the choice with histograms, and sort only what is left.";
  const SimReport counts = counts_on(Sampling{{1, kVocabulary}, {1, 128, 0.9F}});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_loads.cost; },
                   kVocabulary / 16 * 21 / 2, "loads of a sector", kAdvice),
               is_met());
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.instructions; }, 20 * kVocabulary,
                   "warp instructions", kAdvice),
               is_met());
}

TEST_CASE("beats a pass for each token", "[speed]") {
  REQUIRE_THAT(speed_on(Sampling{{128, 49152}, {0.8F, 50, 0.95F}}), meets_gate());
}
