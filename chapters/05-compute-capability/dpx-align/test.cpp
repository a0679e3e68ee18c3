#include <algorithm>
#include <array>

#include "../support/sample.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(align_scores)> kAlignScores{"align_scores"};

constexpr std::size_t kQuery = 32;

struct Scoring {
  int match = 5;
  int mismatch = -4;
  int gap = -3;  // cheap, so that most best alignments have gaps
};

struct Alignment : Problem {
  std::size_t count;
  std::size_t length;
  Scoring scoring;
  Input<std::uint8_t> query;
  Input<std::uint8_t> subjects;
  Output<int> scores{*this, "scores", count};

  Alignment(std::size_t subject_count, std::size_t letters, Scoring rules = {},
            Values alphabet = whole_numbers(0, 3))
      : Problem(fmt::format("count = {}, length = {}, match = {}, mismatch = {}, gap = {}",
                            subject_count, letters, rules.match, rules.mismatch, rules.gap)),
        count(subject_count),
        length(letters),
        scoring(rules),
        query(*this, "query", kQuery, alphabet),
        subjects(*this, "subjects", {length, count}, alphabet) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kAlignScores.in(answer)(query.data(), subjects.data(), scores.data(), int(count), int(length),
                            scoring.match, scoring.mismatch, scoring.gap, stream);
  }
  int score(const std::vector<std::uint8_t>& wanted, std::size_t subject) const {
    std::array<int, kQuery + 1> left{};
    int best = 0;
    for (std::size_t j = 0; j < length; ++j) {
      const std::uint8_t letter = subjects(j, subject);
      std::array<int, kQuery + 1> column{};
      for (std::size_t i = 1; i <= kQuery; ++i) {
        const int paired = wanted[i - 1] == letter ? scoring.match : scoring.mismatch;
        column[i] =
            std::max({0, left[i - 1] + paired, left[i] + scoring.gap, column[i - 1] + scoring.gap});
        best = std::max(best, column[i]);
      }
      left = column;
    }
    return best;
  }
  Fault verify() const override {
    const std::vector<std::uint8_t> wanted = query.values();
    const Sample sample(count, 4000, random_number());
    const double half_of_most = double(kQuery) * scoring.match / 2;
    return scores.compare([&](std::size_t i) -> Approximately {
      if (!sample.has(i)) return {half_of_most, half_of_most};
      return {double(score(wanted, i)), 0};
    });
  }
};

}  // namespace

TEST_CASE("scores odd and even numbers of subjects", "[correctness]") {
  for (const std::size_t count : {100, 1, 2, 3, 255, 513, 0}) {
    REQUIRE_THAT(answer_to(Alignment{count, 19}), is_right());
  }
  for (const std::size_t length : {0, 1, 150}) {
    REQUIRE_THAT(answer_to(Alignment{33, length}), is_right());
  }
}

TEST_CASE("follows the scoring that it is given", "[correctness]") {
  REQUIRE_THAT(answer_to(Alignment{64, 50, {1, -1, -2}}), is_right());
  REQUIRE_THAT(answer_to(Alignment{64, 50, {1000, -1000, -700}}), is_right());
  REQUIRE_THAT(answer_to(Alignment{64, 50, {1000, -1, -1000}}), is_right());
  // With two letters, long runs of matches are common, and must end at the first mismatch.
  REQUIRE_THAT(answer_to(Alignment{64, 50, {5, -1000, -1000}, whole_numbers(0, 1)}), is_right());
  // With a single letter everything matches, and the score is the highest that there can be.
  REQUIRE_THAT(answer_to(Alignment{3, 40, {1000, -1, -1}, whole_numbers(2, 2)}), is_right());
}

TEST_CASE("scores many subjects, and long ones", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Alignment{70001, 3}), is_right());
  REQUIRE_THAT(answer_to(Alignment{31, 4096}), is_right());
  REQUIRE_THAT(answer_to(Alignment{1 << 24, 63}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Alignment{300, 19}), is_right());
}

TEST_CASE("fills two cells with each instruction (required)", "[efficiency]") {
  constexpr std::size_t kCount = 512;
  constexpr std::size_t kLength = 64;
  constexpr std::size_t kCells = kCount * kLength * kQuery;
  const std::uint64_t packed = counts_on(Alignment{kCount, kLength}).total().packed_operations;
  Outcome outcome;
  // A cell takes two additions and at least three maxima, so a pair of them takes five or more.
  if (packed < kCells || packed > 9 * kCells / 2) {
    outcome.fault = fmt::format(
        "The call makes {:.2g} additions and maxima on 16-bit pairs for each cell, and from 1 to "
        "4.5 pass.\nKeep cells of two different subjects in each word, and use the s16x2 "
        "functions throughout.",
        double(packed) / kCells);
  }
  REQUIRE_THAT(outcome, is_met());
}

TEST_CASE("beats one subject for each thread", "[speed]") {
  REQUIRE_THAT(speed_on(Alignment{std::size_t{8192} * gpu().multiprocessors, 128}), meets_gate());
}
