#pragma once

#include <optional>
#include <string>

#include "sim/machine/turns.hpp"

namespace sim {

/// The KERNELCRAFT_SIM_* environment variables.
struct Settings {
  /// Ends the process with status 2 if a value makes no sense.
  static Settings from_environment();

  u64 seed = 0;
  u64 cores = 1;
  bool is_fast = false, shows_progress = false;
  std::optional<int> capability;
  std::optional<u64> multiprocessors;
  std::optional<u64> max_block_steps;
  std::optional<Schedule> schedule;
  std::string nvcc_files;
  std::string report_path;  ///< Empty to print findings on standard error.
};

}  // namespace sim
