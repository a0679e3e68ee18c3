#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/compile/answer.hpp"
#include "judge/course.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// A version from the exercise's ladder. It is timed beside the baseline, in a run of its own.
struct Rung {
  std::string source;  // from the course's root
  std::optional<Speed> speed{};
  std::string why_unmeasured{};
};

struct Benchmark {
  Exercise exercise;
  std::string device;
  std::optional<Speed> speed;
  std::string why_unmeasured;  // of the whole exercise, or of its peer
  std::vector<Rung> rungs{};

  // That of the fastest reference.
  std::optional<Throughput> reference_throughput() const;
};

// Empty if nothing was measured.
std::string device_of(const std::vector<Benchmark>& benchmarks);

// Times an exercise's baseline and references side by side, with every output verified. There
// is one result for each timed problem, or a single one that says why there is none.
std::vector<Benchmark> benchmark(const Course& course, const Exercise& exercise, bool with_peer);

// Times each of `rungs_of` on the first timed problem. A rung need not follow the exercise's rules.
std::vector<Rung> benchmark_rungs(const Course& course, const Exercise& exercise);

// A rung as both `benchmark_rungs` and the selftest judge it.
Answer compile_rung(const Course& course, const Exercise& exercise, const fs::path& source);

}  // namespace kernelcraft
