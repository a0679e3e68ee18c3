#include <vector>

#include "api.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/harness.hpp"
#include "harness/pretended_gpu.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(moving_sums)> kMovingSums{"moving_sums"};

constexpr std::size_t kLongestWindow = 15000;
constexpr int kMostSharedBytes = 64 << 10;

struct MovingSums : Problem {
  std::size_t n;
  std::size_t window;
  Input<int> values;
  Output<int> sums{*this, "sums", n < window ? 0 : n - window + 1, Memory::pageable};
  cudaError_t returned = cudaSuccess;

  MovingSums(std::size_t length, std::size_t width, const std::string& circumstance = "",
             Values range = whole_numbers(-100000, 100000))
      : Problem(fmt::format("n = {}, window = {}{}", length, width, circumstance)),
        n(length),
        window(width),
        values(*this, "values", n, range, Memory::pageable) {}

  void call(const Implementation& answer, cudaStream_t) override {
    const PretendedGpu smallest({{cudaDevAttrMaxSharedMemoryPerBlockOptin, kMostSharedBytes}});
    returned = kMovingSums.in(answer)(values.data(), static_cast<int>(n), static_cast<int>(window),
                                      sums.data());
  }
  Fault verify() const override {
    if (returned != cudaSuccess) return "returned an error. " + explain_answer_error(returned);
    std::vector<std::int64_t> before(n + 1);
    for (std::size_t i = 0; i < n; ++i) before[i + 1] = before[i] + values[i];
    return sums.compare([&](std::size_t i) { return before[i + window] - before[i]; });
  }
  // The host gets no result from a sample of the blocks, so all of them must run.
  std::uint64_t simulated_steps() const override { return 50'000'000; }
};

// A call in which one of the answer's allocations, copies and launches may be made to fail. It
// leaves a record of them all in `log`.
struct Watched : MovingSums {
  std::optional<std::size_t> failing_step;
  RuntimeLog& log;

  explicit Watched(RuntimeLog& record, std::optional<std::size_t> step = {})
      : MovingSums(200, 5, step ? ", and " + record.steps[*step].what + " made to fail" : ""),
        failing_step(step),
        log(record) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch({.failing_step = failing_step});
    MovingSums::call(answer, stream);
    log = watch.log();
    if (failing_step) cudaGetLastError();  // verify() judges the error that was returned
  }
  Fault verify() const override {
    if (!log.unfreed.empty())
      return fmt::format("did not free {} of its allocations.", log.unfreed.size());
    Fault fault = MovingSums::verify();
    if (!fault || !failing_step) return fault;
    const auto injected = static_cast<cudaError_t>(log.steps.at(*failing_step).error);
    if (returned == injected) return std::nullopt;
    return fmt::format("returned {} instead of {}.\nWhich call would have reported that failure?",
                       cudaGetErrorName(returned), cudaGetErrorName(injected));
  }
};

}  // namespace

TEST_CASE("sums a short array", "[correctness]") {
  REQUIRE_THAT(answer_to(MovingSums{200, 5}), is_right());
  REQUIRE_THAT(answer_to(MovingSums{7, 7}), is_right());
  REQUIRE_THAT(answer_to(MovingSums{6, 7}), is_right());
  REQUIRE_THAT(answer_to(MovingSums{0, 1}), is_right());
}

TEST_CASE("sums several whole tiles", "[correctness]") {
  REQUIRE_THAT(answer_to(MovingSums{2048 + 39, 40}), is_right());
}

TEST_CASE("sums arrays that end inside a tile", "[correctness]") {
  for (const std::size_t n : {300, 1025, 1033, 5003}) {
    for (const std::size_t window : {9, 1})
      REQUIRE_THAT(answer_to(MovingSums{n, window}), is_right());
  }
}

TEST_CASE("sums under long windows", "[correctness]") {
  REQUIRE_THAT(answer_to(MovingSums{1300, 700}), is_right());
  // The first window alone just fits into 48 KiB, and a tile with it does not.
  for (const std::size_t window : {std::size_t{12287}, kLongestWindow})
    REQUIRE_THAT(answer_to(MovingSums{window + 40, window}), is_right());
}

TEST_CASE("reaches sums that a float cannot hold", "[correctness]") {
  REQUIRE_THAT(
      answer_to(MovingSums{1100, 1001, ", and large values", whole_numbers(99000, 100000)}),
      is_right());
}

TEST_CASE("sums the longest array", "[correctness][large]") {
  REQUIRE_THAT(answer_to(MovingSums{1 << 22, 3}), is_right());
}

TEST_CASE("returns the error and cleans up, whichever step fails", "[safety]") {
  RuntimeLog clean;
  REQUIRE_THAT(answer_to(Watched{clean}), is_right());
  for (std::size_t step = 0; step < clean.steps.size(); ++step) {
    RuntimeLog log = clean;
    REQUIRE_THAT(answer_to(Watched{log, step}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(MovingSums{200, 5}), is_right());
}
