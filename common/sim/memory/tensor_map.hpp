#pragma once

#include "ptx/types.hpp"

namespace sim {

/// What the simulator keeps in the opaque bytes of a CUtensorMap. Dimension 0 is the innermost.
struct TensorMap {
  static constexpr u64 kSignature = 0x70616d726f736e74;
  static constexpr u32 kMaxRank = 5;
  static constexpr u32 kAlignment = 64;

  u64 signature = kSignature;
  u64 address = 0;
  std::array<u64, kMaxRank> lengths{};
  std::array<u64, kMaxRank> strides{};  ///< In bytes.
  std::array<u16, kMaxRank> box{};
  std::array<u8, kMaxRank> steps{};
  u8 rank = 0;
  u8 swizzle_bytes = 0;
  bool fills_with_nan = false;
  Type element;
};

}  // namespace sim
