#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"
#include "model/result.hpp"

namespace kernelcraft {

struct Benchmark {
  Exercise exercise;
  std::string device;
  std::optional<Speed> speed;
  std::string why_unmeasured;  // of the whole exercise, or of its peer

  // That of the fastest reference.
  std::optional<Throughput> reference_throughput() const;
};

// Empty if nothing was measured.
std::string device_of(const std::vector<Benchmark>& benchmarks);

// Times an exercise's baseline and references side by side, with every output verified. There
// is one result for each timed problem, or a single one that says why there is none.
std::vector<Benchmark> benchmark(const Course& course, const Exercise& exercise, bool with_peer);

}  // namespace kernelcraft
