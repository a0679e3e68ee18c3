#pragma once

// What an instructor has set: the exercises, and what each part of a verdict is worth.

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "model/estimate.hpp"

namespace kernelcraft {

struct Points {
  double correctness = 0;
  double speed = 0;
  double gold = 0;

  double total() const { return correctness + speed + gold; }
};

// The third is nearly the answer.
inline constexpr std::size_t kUsualHints = 2;

struct AssignedExercise {
  Exercise exercise;
  Points points;
  std::size_t hints = kUsualHints;  // how many of its hints the students' copy has
};

// What becomes of the speed points where no GPU can measure. Gold always waits for one.
enum class WithoutGpu { efficiency, pending };

struct Deadline {
  std::chrono::local_seconds time;  // on the clock of its own zone, which platforms write too
  std::string text;                 // as TOML has it, with the zone's offset
};

struct Assignment {
  std::string title;
  std::vector<AssignedExercise> exercises;
  WithoutGpu without_gpu = WithoutGpu::efficiency;
  std::optional<Deadline> due{};
  std::filesystem::path file{};         // empty if it was given as a list of ids
  std::optional<GpuModel> gpu_model{};  // of the GPU that grades, for estimates where it is absent

  double possible() const;
};

Assignment read_assignment(const std::filesystem::path& root, const std::filesystem::path& file);

// Each exercise has the points of its manifest, 40% of them for speed if it is timed.
Assignment assignment_of(const std::filesystem::path& root, const std::vector<std::string>& ids);

}  // namespace kernelcraft
