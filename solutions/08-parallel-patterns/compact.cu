// compact: a single pass. A block holds its tile in registers, counts by ballots, and looks back
// for the number of elements that earlier tiles keep.

#include <cuda_runtime.h>

#include <cstddef>
#include <cuda/atomic>

constexpr unsigned kWarps = 8;
constexpr unsigned kRounds = 32;             // elements for each thread
constexpr unsigned kStretch = 32 * kRounds;  // for each warp
constexpr unsigned kTile = kWarps * kStretch;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// The sum of `value` over this lane and those before it.
__device__ unsigned warp_scan(unsigned value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

__device__ unsigned of_last_lane(unsigned value) { return __shfl_sync(kAllLanes, value, 31); }

// A flag in the high half, and a count in the low half. One access moves both, so nothing is left
// for a release and an acquire to order.
using Record = unsigned long long;
using AtomicRecord = cuda::atomic_ref<Record, cuda::thread_scope_device>;
constexpr Record kOwnCount = Record{1} << 32;
constexpr Record kRunningCount = Record{2} << 32;

// Publishes this tile's count, and returns that of all the tiles before it. For a whole warp.
__device__ unsigned look_back(Record* records, int tile, unsigned own_count) {
  const int lane = threadIdx.x % 32;
  AtomicRecord own(records[tile]);
  if (lane == 0) own.store(kOwnCount | own_count, cuda::memory_order_relaxed);

  unsigned sum = 0;
  unsigned finished_lanes = 0;  // a bit for each lane whose tile has its running count
  for (int earlier = tile - 1 - lane; finished_lanes == 0; earlier -= 32) {
    Record record = earlier < 0 ? kRunningCount : 0;  // nothing is kept before the first tile
    while (record == 0) record = AtomicRecord(records[earlier]).load(cuda::memory_order_relaxed);

    // The nearest running count already covers every tile beyond it.
    finished_lanes = __ballot_sync(kAllLanes, record >= kRunningCount);
    if ((finished_lanes & ((1u << lane) - 1)) == 0) sum += static_cast<unsigned>(record);
  }
  sum = of_last_lane(warp_scan(sum));

  if (lane == 0) own.store(kRunningCount | (sum + own_count), cuda::memory_order_relaxed);
  return sum;
}

__global__ void compact_kernel(const int* in, std::size_t n, int threshold, int* out,
                               unsigned* count, unsigned* tickets, Record* records) {
  __shared__ unsigned tile;
  __shared__ unsigned kept_by_warp[kWarps];
  __shared__ unsigned before_warp[kWarps];

  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const std::size_t first = std::size_t{tile} * kTile + warp * kStretch + lane;

  // The order of the input is by warp, then by round, then by lane. All loads come first, so that
  // they are in flight together. Past the end stands a value that is never kept.
  int values[kRounds];
#pragma unroll
  for (unsigned round = 0; round < kRounds; ++round) {
    const std::size_t i = first + 32 * round;
    values[round] = i < n ? in[i] : threshold;
  }

  unsigned kept = 0;
#pragma unroll
  for (const int value : values) kept += __popc(__ballot_sync(kAllLanes, value > threshold));
  if (lane == 0) kept_by_warp[warp] = kept;
  __syncthreads();

  // In the first warp, lane w stands for warp w.
  if (warp == 0) {
    const unsigned own = lane < kWarps ? kept_by_warp[lane] : 0;
    const unsigned through_warp = warp_scan(own);
    const unsigned in_tile = of_last_lane(through_warp);
    const unsigned before_tile = look_back(records, tile, in_tile);
    if (lane < kWarps) before_warp[lane] = before_tile + through_warp - own;
    if (lane == 0 && tile == gridDim.x - 1) *count = before_tile + in_tile;
  }
  __syncthreads();

  // The kept lanes of a round write side by side.
  const unsigned lower_lanes = (1u << lane) - 1;
  unsigned slot = before_warp[warp];
#pragma unroll
  for (const int value : values) {
    const unsigned votes = __ballot_sync(kAllLanes, value > threshold);
    if (value > threshold) out[slot + __popc(votes & lower_lanes)] = value;
    slot += __popc(votes);
  }
}

void keep_above(const int* in, std::size_t n, int threshold, int* out, unsigned* count,
                void* scratch, cudaStream_t stream) {
  if (n == 0) {
    cudaMemsetAsync(count, 0, sizeof *count, stream);
    return;
  }

  // The scratch memory holds the records, then the ticket counter. All must start as zeros.
  const unsigned tiles = (n + kTile - 1) / kTile;
  auto* records = static_cast<Record*>(scratch);
  auto* tickets = reinterpret_cast<unsigned*>(records + tiles);
  cudaMemsetAsync(scratch, 0, tiles * sizeof(Record) + sizeof(unsigned), stream);
  compact_kernel<<<tiles, 32 * kWarps, 0, stream>>>(in, n, threshold, out, count, tickets, records);
}
