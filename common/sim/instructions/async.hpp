// What asynchronous copies and barriers in memory need from each other.
#pragma once

#include "sim/decode/decoder.hpp"
#include "sim/machine/warp.hpp"

namespace sim {

constexpr u32 kMbarrierBytes = 8;
constexpr u16 kMbarrierUpdate = kWrites | kStrong | kAtomicUpdate;

/// Counts `arrivals` for each lane at the mbarrier that `instruction` addresses. Whoever waits for
/// its phase will come after the agent's accesses so far.
void arrive_for_copies(Warp& warp, const Instruction& instruction, LaneMask lanes, u32 arrivals,
                       ThreadId agent);

/// The agent of the bulk copies that signal the mbarrier at a shared address.
ThreadId agent_of_mbarrier(Warp& warp, int lane, u64 address);
/// Tells that mbarrier that its agent has copied so many more bytes.
void complete_bytes(Warp& warp, int lane, u64 address, u64 bytes);

void decode_bulk_copy(Decoder& decoder);
/// st.async and red.async.
void decode_async_store(Decoder& decoder, bool reduces);

}  // namespace sim
