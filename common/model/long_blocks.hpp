// A grid that is sized by the number of SMs has very long blocks on the simulator's small GPU. A
// case in which they do not finish is run again in a new process, on a GPU of a real size.
#pragma once

namespace kernelcraft {

inline constexpr int kMultiprocessorsForLongBlocks = 132;

// How the message of such a case begins.
inline constexpr const char* kBlockIsTooLong =
    "A single block has more work than the simulator can finish";

}  // namespace kernelcraft
