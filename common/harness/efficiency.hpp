#pragma once

// Limits on what the simulator counts, for cases tagged [efficiency]:
//   const SimReport counts = counts_on(Transpose{{256, 384}});
//   REQUIRE_THAT(sectors_within(counts, 2), is_met());

#include <cstdint>
#include <string_view>

#include "harness/problem.hpp"
#include "harness/trials.hpp"
#include "model/sim_report.hpp"

namespace kernelcraft {

// One call of the answer, which must also be right. Ends the case if it is not.
SimReport counts_on(Problem&& problem);

// The same for the baseline, for a limit that is a share of what the baseline needs.
SimReport baseline_counts_on(Problem&& problem);

// Global loads, and global stores, cost at most `factor` times the sectors that their bytes fill.
Outcome sectors_within(const SimReport& counts, double factor);

// Shared loads, and shared stores, take at most `factor` times the passes that they need.
Outcome bank_passes_within(const SimReport& counts, double factor);

// On average, at least this share of a warp's lanes take part in an instruction.
Outcome lanes_at_least(const SimReport& counts, double share);

// Some launch has a block for every SM, and blocks of at least this many threads.
Outcome fills_the_gpu(const SimReport& counts, std::uint64_t least_block_threads);

// The sum of `count` over all lines is at most `limit`. `what` names it in the plural, and
// `advice` follows the figures if there are too many.
Outcome at_most(const SimReport& counts, std::uint64_t (*count)(const Counts&), std::uint64_t limit,
                std::string_view what, std::string_view advice);

inline NoFault is_met() { return {}; }

}  // namespace kernelcraft
