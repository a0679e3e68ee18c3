#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/process.hpp"
#include "judge/course.hpp"
#include "model/sim_report.hpp"

namespace kernelcraft {

inline constexpr const char* kSimulatorTarget = "simulator";

// Names the folder of a compilation, from which the simulator learns the dimensions of arrays.
inline constexpr const char* kNvccFilesVariable = "KERNELCRAFT_SIM_NVCC_FILES";

inline constexpr const char* kMaxStepsVariable = "KERNELCRAFT_SIM_MAX_STEPS";

// The environment in which a program loads the simulator as its CUDA runtime. The simulated GPU
// has the compute capability that is `needed`.
std::map<std::string, std::string> simulator_environment(const Course& course, std::uint64_t seed,
                                                         const std::filesystem::path& report,
                                                         Capability needed = {});

struct SimulatedRun {
  Exit exit;
  std::optional<SimReport> report;  // none if the program was killed, or never used CUDA
};

// Builds the simulator, and runs a whole program on it.
SimulatedRun simulate(const Course& course, Command command, std::uint64_t seed,
                      Capability needed = {});

template <std::same_as<int> Number>
SimulatedRun simulate(const Course& course, Command command, std::uint64_t seed, Number least) {
  return simulate(course, std::move(command), seed, Capability{least});
}

}  // namespace kernelcraft
