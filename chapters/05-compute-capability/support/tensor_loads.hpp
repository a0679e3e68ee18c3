#pragma once

#include <algorithm>
#include <cstdint>

#include "model/sim_report.hpp"

namespace kernelcraft {

// The count of bytes through tensor maps includes stores, so each line's is capped by its loads.
inline std::uint64_t bytes_loaded_through_maps(const SimReport& counts) {
  std::uint64_t bytes = 0;
  for (const SimReport::Line& line : counts.lines) {
    bytes += std::min(32 * line.counts.global_loads.cost, line.counts.tensor_copy_bytes);
  }
  return bytes;
}

}  // namespace kernelcraft
