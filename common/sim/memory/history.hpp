// What the race checker remembers about each piece of memory.
#pragma once

#include "sim/memory/clock.hpp"
#include "sim/memory/zeroed_array.hpp"

namespace sim {

/// Names a thread among all those that may race: its block's serial number, then its index.
using ThreadId = u32;
constexpr u32 kMaxBlockThreads = 1024;
constexpr ThreadId kNoAgent = 0;  ///< Agents are named after the first block is.

constexpr u32 block_of(ThreadId thread) { return thread / kMaxBlockThreads; }
constexpr u32 warp_of(ThreadId thread) { return thread / kWarpSize; }

enum AccessFlag : u16 {
  kWrites = 1,
  kStrong = 2,  ///< Atomic or volatile.
  kVolatile = 4,
  kBlockScope = 8,
  kAtomicUpdate = 16,
  kResultUnused = 32,  ///< An atomic whose thread does not look at the old value.
  kInLibrary = 64,     ///< In CUB, Thrust or cooperative groups.
  kDataRead = 128,     ///< A volatile load of something other than a flag.
  kClusterScope = 256,
  kAsync = 512,  ///< Made by an agent: a copy or wgmma that runs beside the thread that started it.
  kNoted = 1024,       ///< The record's site is the number of a ValueNote.
  kSmallCopy = 2048,   ///< Written by cp.async.
  kFilterRead = 4096,  ///< A plain load that only spares an atomic which would change nothing.
  kIdempotent = 8192,  ///< An atomic that changes nothing when it is repeated.
};

constexpr u32 kSiteBits = 18;

struct AccessRecord {
  Time time;
  ThreadId thread;
  u32 site : kSiteBits;
  u32 flags : 32 - kSiteBits;
};

/// For each cell, the last store and two of the reads or atomic updates since. Cells are words
/// until something narrower is accessed.
class History {
 public:
  /// Makes cells small enough for accesses of `access_bytes`, keeping records from `floor` on.
  void prepare(u64 region_bytes, u32 access_bytes, Time floor) {
    if (access_bytes < cell_bytes() || !stores.data()) refine(region_bytes, access_bytes, floor);
  }
  u32 cell_bytes() const { return 1U << cell_shift; }

  ZeroedArray<AccessRecord> stores, latest, earlier;
  u32 cell_shift = 2;
  Time last_store = 0;   ///< Lets reads of input arrays skip `stores`.
  Time last_update = 0;  ///< Likewise for the search for atomic updates.

 private:
  void refine(u64 region_bytes, u32 access_bytes, Time floor);
};

}  // namespace sim
