#include <algorithm>
#include <cmath>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(time_stages)> kTimeStages{"time_stages"};
const Entry<decltype(pipeline_for)> kPipelineFor{"pipeline_for"};

// Stages of known length, by a clock that the test puts behind the events.
struct KnownStages : Problem {
  static constexpr float kLoadingMs = 1000;
  static constexpr std::size_t kWorkBytes = 1024;

  std::size_t count;
  Input<int> lengths{*this, "lengths", count, whole_numbers(2, 99), Memory::pageable};
  Output<float> times{*this, "times", count, Memory::pageable};
  Output<unsigned char> work{*this, "work", kWorkBytes};
  Fault misuse;

  explicit KnownStages(std::size_t stages)
      : Problem(fmt::format("{} stages", stages)), count(stages) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    misuse.reset();
    const RuntimeWatch watch({.sets_clocks = true});
    std::size_t runs = 0;
    std::vector<Stage> stages(count);
    for (std::size_t i = 0; i < count; ++i) {
      stages[i] = [&, i](cudaStream_t given) {
        if (given != stream) misuse = "ran a stage in another stream than the one it was given.";
        if (i != runs % count)
          misuse = fmt::format("ran stage {} when it was the turn of stage {}.", i, runs % count);
        cudaMemsetAsync(work.data(), 0, kWorkBytes, stream);
        const float loading_ms = runs++ < count ? kLoadingMs : 0;
        watch.advance_clock(stream, loading_ms + static_cast<float>(lengths[i]));
      };
    }
    const std::vector<float> returned = kTimeStages.in(answer)(stages, stream);
    std::copy_n(returned.begin(), std::min(count, returned.size()), times.data());
    if (returned.size() != count) misuse = fmt::format("returned {} times.", returned.size());
    if (const std::size_t left = watch.log().undestroyed.size(); left > 0)
      misuse = fmt::format("did not destroy {} of its events.", left);
  }
  Fault verify() const override {
    if (misuse) return misuse;
    const Fault fault = times.compare(
        [&](std::size_t i) { return Approximately{static_cast<double>(lengths[i]), 1e-3}; });
    if (!fault) return std::nullopt;
    return fmt::format(
        "{}\nHere only events in the stream can tell the time, and the first run of each stage "
        "takes {} ms more.",
        *fault, kLoadingMs);
  }
};

double calibrated(double x) {
  return 1.5 + x + std::pow(x, 3) / 8 + std::pow(x, 5) / 16 + std::pow(x, 7) / 32;
}

struct Pipeline : Problem {
  Shape table;
  Input<float> raw{*this, "raw", table, signed_reals()};
  Output<float> scaled{*this, "scaled", table};
  Output<float> peaks{*this, "peaks", table.rows};

  explicit Pipeline(Shape size)
      : Problem(fmt::format("rows = {}, cols = {}", size.rows, size.cols)), table(size) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    note_stream_argument();
    const Spectra spectra{raw.data(), scaled.data(), peaks.data(), static_cast<int>(table.rows),
                          static_cast<int>(table.cols)};
    for (const Stage& stage : kPipelineFor.in(answer)(spectra)) stage(stream);
  }

  // The calibration rises with the reading. Cells are compared in order, so one row is remembered.
  double peak_of(std::size_t row) const {
    thread_local std::pair<std::uint64_t, std::size_t> known;
    thread_local double peak = 0;
    if (const std::pair wanted{random_number(), row}; wanted != known) {
      float highest = -1;
      for (std::size_t col = 0; col < table.cols; ++col) highest = std::max(highest, raw(row, col));
      known = wanted;
      peak = calibrated(highest);
    }
    return peak;
  }
  Fault verify() const override {
    // A few roundings of terms that add up to less than 3, and then a peak as low as 0.28.
    constexpr double kError = 2e-6;
    if (Fault fault =
            peaks.compare([&](std::size_t row) { return Approximately{peak_of(row), kError}; })) {
      return fault;
    }
    return scaled.compare([&](std::size_t row, std::size_t col) {
      const double peak = peak_of(row);
      return Approximately{calibrated(raw(row, col)) / peak, 2 * kError / peak};
    });
  }
  Work work() const override { return Work::bytes(2 * table.elements() * sizeof(float)); }
  // A later stage's values can be checked only if all blocks of the earlier ones have run.
  std::uint64_t simulated_steps() const override { return 30'000'000; }
};

constexpr std::size_t kMostValues = 1 << 26;

Outcome has_no_blocks_of_one_warp(const SimReport& counts) {
  for (const SimReport::Launch& launch : counts.launches) {
    if (launch.threads_per_block > 32) continue;
    return {fmt::format("{} has blocks of {} threads.\nWhat does the report say of its occupancy?",
                        launch.kernel, launch.threads_per_block)};
  }
  return {};
}

}  // namespace

TEST_CASE("times each stage on the GPU", "[correctness]") {
  for (const std::size_t count : {3, 1, 40, 0})
    REQUIRE_THAT(answer_to(KnownStages{count}), is_right());
}

TEST_CASE("scales tables of awkward sizes", "[correctness]") {
  const std::vector<Shape> tables{{9, 70},  {1, 1},    {300, 1},  {257, 3}, {7, 32},
                                  {40, 33}, {5, 1024}, {6, 1025}, {3, 4096}};
  for (const Shape& table : tables) REQUIRE_THAT(answer_to(Pipeline{table}), is_right());
}

TEST_CASE("scales the largest tables", "[correctness][large]") {
  const std::vector<Shape> tables{{1 << 17, 2}, {1 << 17, 512}, {kMostValues / 4096, 4096}};
  for (const Shape& table : tables) REQUIRE_THAT(answer_to(Pipeline{table}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Pipeline{{9, 70}}), is_right());
}

TEST_CASE("has neither of the faults in the report (required)", "[efficiency]") {
  const SimReport counts = counts_on(Pipeline{{256, 1024}});
  REQUIRE_THAT(sectors_within(counts, 2), is_met());
  REQUIRE_THAT(has_no_blocks_of_one_warp(counts), is_met());
}

TEST_CASE("beats the pipeline in the report", "[speed]") {
  constexpr std::size_t kCols = 1024;
  const std::size_t rows = streaming_items(2 * kCols * sizeof(float), 256);
  REQUIRE_THAT(speed_on(Pipeline{{std::min(rows, kMostValues / kCols), kCols}}), meets_gate());
}
