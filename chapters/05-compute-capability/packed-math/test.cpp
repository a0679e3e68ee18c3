#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "../support/half_input.hpp"
#include "../support/narrow_output.hpp"
#include "../support/sample.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(best_match)> kBestMatch{"best_match"};
const Entry<decltype(iterate_map)> kIterateMap{"iterate_map"};

constexpr std::size_t kDims = 64;
constexpr std::size_t kMostCodes = 128;

// The buffers and the oracle of best_match.
struct Matching {
  std::size_t n;
  std::size_t code_count;
  Input<std::int8_t> points;
  Input<std::int8_t> codes;
  Output<int> best;

  Matching(Problem& problem, std::size_t point_count, std::size_t book_size)
      : n(point_count),
        code_count(book_size),
        points(problem, "points", {n, kDims}, whole_numbers(-128, 127)),
        codes(problem, "codes", {code_count, kDims}, whole_numbers(-128, 127)),
        best(problem, "best", n) {}

  void draw(std::uint64_t /*key*/) {}
  void call(const Implementation& answer, cudaStream_t stream) const {
    kBestMatch.in(answer)(points.data(), codes.data(), best.data(), int(n), int(code_count),
                          stream);
  }
  Fault verify(std::uint64_t key) const {
    const std::vector<std::int8_t> book = codes.values();
    const Sample sample(n, 10000, key);
    return best.compare([&](std::size_t i) -> Approximately {
      if (!sample.has(i)) return {0, kDims * 128 * 128};
      std::array<int, kDims> point{};
      for (std::size_t d = 0; d < kDims; ++d) point[d] = int{points(i, d)};
      int largest = INT_MIN;
      for (std::size_t code = 0; code < code_count; ++code) {
        int dot = 0;
        for (std::size_t d = 0; d < kDims; ++d) dot += point[d] * book[code * kDims + d];
        largest = std::max(largest, dot);
      }
      return {double(largest), 0};
    });
  }
};

// The same for iterate_map. With these values x stays between -2 and 2, and is chaotic: a single
// rounding that differs soon changes everything.
struct Mapping {
  std::size_t n;
  std::size_t steps;
  HalfInput start;
  HalfInput c;
  NarrowOutput<__half> out;

  Mapping(Problem& problem, std::size_t length, std::size_t step_count)
      : n(length),
        steps(step_count),
        start(problem, "start", n, {-1024, 2049, 0x1p-10F}),
        c(problem, "c", n, {-1950, 400, 0x1p-10F}),
        out(problem, "out", n) {}

  void draw(std::uint64_t key) {
    start.draw(random_bits(key, 0));
    c.draw(random_bits(key, 1));
  }
  void call(const Implementation& answer, cudaStream_t stream) const {
    kIterateMap.in(answer)(start.data(), c.data(), out.elements(), int(n), int(steps), stream);
  }
  float expected(std::size_t i) const {
    double x = start[i];
    const double offset = c[i];
    for (std::size_t step = 0; step < steps; ++step) {
      x = __half2float(__double2half(x * x + offset));  // exact, until it is made a half
    }
    return static_cast<float>(x);
  }
  Fault verify(std::uint64_t key) const {
    const Sample sample(n, 1000000 / (steps + 1), key);
    return out.compare_numbers([&](std::size_t /*row*/, std::size_t i) {
      return sample.has(i) ? std::optional(expected(i)) : std::nullopt;
    });
  }
};

template <class Part>
struct Alone : Problem {
  Part part;

  Alone(std::size_t n, const char* name, std::size_t count)
      : Problem(fmt::format("n = {}, {} = {}", n, name, count)), part(*this, n, count) {}

  void prepare() override { part.draw(random_number()); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    part.call(answer, stream);
  }
  Fault verify() const override { return part.verify(random_number()); }
};

Alone<Matching> matching(std::size_t n, std::size_t codes) { return {n, "code_count", codes}; }
Alone<Mapping> mapping(std::size_t n, std::size_t steps) { return {n, "steps", steps}; }

// Sized so that the starter spends about as long in each, and so that the gate takes both.
struct Both : Problem {
  static constexpr std::size_t kSteps = 8192;
  Matching first;
  Mapping second;

  explicit Both(std::size_t n)
      : Problem(fmt::format("n = {}, code_count = {}, steps = {}", n, kMostCodes, kSteps)),
        first(*this, n, kMostCodes),
        second(*this, n, kSteps) {}

  void prepare() override { second.draw(random_number()); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    first.call(answer, stream);
    second.call(answer, stream);
  }
  Fault verify() const override {
    const Fault fault = first.verify(random_number());
    return fault ? fault : second.verify(random_number());
  }
};

// Too few mean that the work is done otherwise, and too many that registers are partly empty.
Outcome packed_about(const SimReport& counts, std::uint64_t needed, std::string_view advice) {
  const std::uint64_t packed = counts.total().packed_operations;
  if (packed >= needed * 4 / 5 && packed <= needed * 3 / 2) return {};
  return {fmt::format("The call makes {} packed operations, and the work takes {}.\n{}", packed,
                      needed, advice)};
}

}  // namespace

TEST_CASE("best_match finds the largest dot product", "[correctness]") {
  for (const std::size_t n : {300, 1, 255, 257, 0}) {
    REQUIRE_THAT(answer_to(matching(n, 7)), is_right());
  }
  REQUIRE_THAT(answer_to(matching(1031, 1)), is_right());
  REQUIRE_THAT(answer_to(matching(70, kMostCodes)), is_right());
}

TEST_CASE("iterate_map rounds each step once, to half precision", "[correctness]") {
  for (const std::size_t n : {1000, 1, 2, 3, 511, 512, 513, 2049, 0}) {
    REQUIRE_THAT(answer_to(mapping(n, 5)), is_right());
  }
  for (const std::size_t steps : {0, 1, 77, 8192}) {
    REQUIRE_THAT(answer_to(mapping(101, steps)), is_right());
  }
}

TEST_CASE("handles long inputs", "[correctness][large]") {
  constexpr std::size_t kLongest = 1 << 24;
  REQUIRE_THAT(answer_to(matching(kLongest, 3)), is_right());
  REQUIRE_THAT(answer_to(mapping(70001, 3)), is_right());
  REQUIRE_THAT(answer_to(mapping(kLongest, 3)), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(matching(300, 7)), is_right());
  REQUIRE_THAT(gpu_use_on(mapping(3000, 5)), is_right());
}

TEST_CASE("best_match multiplies four pairs of bytes at a time", "[efficiency]") {
  constexpr std::size_t kPoints = 1024;
  constexpr std::size_t kQuads = kPoints * kMostCodes * kDims / 4;
  REQUIRE_THAT(packed_about(counts_on(matching(kPoints, kMostCodes)), kQuads,
                            "Keep four coordinates in each int, and multiply all with one __dp4a."),
               is_met());
}

TEST_CASE("iterate_map takes two halves at a time", "[efficiency]") {
  constexpr std::size_t kLength = 2048;
  constexpr std::size_t kSteps = 256;
  REQUIRE_THAT(packed_about(counts_on(mapping(kLength, kSteps)), kLength * kSteps / 2,
                            "Keep two different elements in each __half2, and step both at once."),
               is_met());
}

TEST_CASE("beats one number at a time", "[speed]") {
  REQUIRE_THAT(speed_on(Both{std::size_t{8192} * gpu().multiprocessors}), meets_gate());
}
