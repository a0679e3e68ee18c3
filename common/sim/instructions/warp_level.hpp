#pragma once

#include "sim/decode/decoder.hpp"

namespace sim {

/// bar.warp.sync, which shares its opcode with the block's barriers.
void decode_syncwarp(Decoder& decoder);

}  // namespace sim
