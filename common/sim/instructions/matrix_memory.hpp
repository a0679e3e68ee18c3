// Loads and stores of whole matrices. Each also orders the warp's accesses, as __syncwarp() does.
#pragma once

#include "sim/decode/decoder.hpp"

namespace sim {

void decode_wmma_load(Decoder& decoder);
void decode_wmma_store(Decoder& decoder);
void decode_ldmatrix(Decoder& decoder);
void decode_stmatrix(Decoder& decoder);

}  // namespace sim
