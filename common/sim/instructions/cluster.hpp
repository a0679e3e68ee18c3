#pragma once

#include "sim/decode/decoder.hpp"

namespace sim {

/// barrier.cluster, which shares its opcode with the block's barriers.
void decode_cluster_barrier(Decoder& decoder);

}  // namespace sim
