// scan, tuned. Three ideas on top of the plain solution:
//
// 1. The tile stays in registers, and moves as uint4.
// 2. A flag and its value share one 64-bit word. They arrive together, so no fence is needed.
// 3. A block that looks back has no loads on their way, and memory would idle. So it first asks for
//    a later tile to be brought into the L2 cache, where that tile's block will find it.

#include <cuda_runtime.h>

#include <cstddef>
#include <cuda/atomic>

constexpr unsigned kThreads = 512;
constexpr unsigned kRounds = 16;  // uint4s for each thread
constexpr unsigned kWarps = kThreads / 32;
constexpr unsigned kPerRound = 32 * 4;  // elements that a warp loads at once
constexpr unsigned kTile = kWarps * kRounds * kPerRound;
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

// A flag in the high half, and a total in the low half.
using Record = unsigned long long;
using AtomicRecord = cuda::atomic_ref<Record, cuda::thread_scope_device>;
constexpr Record kOwnTotal = Record{1} << 32;
constexpr Record kRunningTotal = Record{2} << 32;

// Publishes this tile's total, and returns the sum of all the tiles before it. For a whole warp.
__device__ unsigned look_back(Record* records, int tile, unsigned own_total) {
  const int lane = threadIdx.x % 32;
  const auto publish = [&](Record record) {
    if (lane == 0) AtomicRecord(records[tile]).store(record, cuda::memory_order_relaxed);
  };
  publish(kOwnTotal | own_total);

  unsigned sum = 0;
  unsigned finished_lanes = 0;
  for (int earlier = tile - 1 - lane; finished_lanes == 0; earlier -= 32) {
    Record record = earlier < 0 ? kRunningTotal : 0;  // before the first tile, the sum is 0
    while (record == 0) record = AtomicRecord(records[earlier]).load(cuda::memory_order_relaxed);

    // The nearest running total already covers every tile beyond it.
    finished_lanes = __ballot_sync(kAllLanes, record >= kRunningTotal);
    const bool is_covered = (finished_lanes & ((1u << lane) - 1)) != 0;
    sum += is_covered ? 0 : static_cast<unsigned>(record);
  }
  sum = of_last_lane(warp_scan(sum));

  publish(kRunningTotal | (sum + own_total));
  return sum;
}

// Starts to bring a tile into the L2 cache, a line of 32 elements at a time. Nothing waits for it.
__device__ void prefetch(const unsigned* in, std::size_t tile, std::size_t n) {
#pragma unroll
  for (unsigned done = 0; done < kTile; done += 32 * kThreads) {
    const std::size_t i = tile * kTile + done + 32 * threadIdx.x;
    if (i < n) asm volatile("prefetch.global.L2 [%0];" ::"l"(in + i));
  }
}

// Only the last tile can reach past the end, so only it pays for guards. __ldcs and __stcs say that
// the data is not needed again, so the cache drops it before it drops a prefetched tile.
__device__ uint4 load4(const unsigned* in, std::size_t i, std::size_t n, bool is_whole) {
  if (is_whole) return __ldcs(reinterpret_cast<const uint4*>(in + i));
  const auto at = [&](std::size_t j) { return j < n ? in[j] : 0; };
  return {at(i), at(i + 1), at(i + 2), at(i + 3)};
}

__device__ void store4(unsigned* out, std::size_t i, std::size_t n, bool is_whole, uint4 four) {
  if (is_whole) {
    __stcs(reinterpret_cast<uint4*>(out + i), four);
    return;
  }
  const unsigned values[] = {four.x, four.y, four.z, four.w};
  for (int j = 0; j < 4; ++j) {
    if (i + j < n) out[i + j] = values[j];
  }
}

__device__ uint4 plus(uint4 four, unsigned add) {
  return {four.x + add, four.y + add, four.z + add, four.w + add};
}

__global__ void __launch_bounds__(kThreads)
    scan_kernel(const unsigned* in, unsigned* out, std::size_t n, unsigned* tickets,
                Record* records, unsigned tiles_ahead) {
  __shared__ unsigned tile;
  __shared__ unsigned warp_totals[kWarps];
  __shared__ unsigned before_warp[kWarps];

  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const std::size_t first = std::size_t{tile} * kTile + warp * kRounds * kPerRound + lane * 4;
  const bool is_whole = (std::size_t{tile} + 1) * kTile <= n;

  // All loads come first, so that they travel together.
  uint4 items[kRounds];
#pragma unroll
  for (unsigned r = 0; r < kRounds; ++r) items[r] = load4(in, first + r * kPerRound, n, is_whole);
  prefetch(in, tile + tiles_ahead, n);

  // Each warp scans its own stretch of the tile.
  unsigned warp_total = 0;
#pragma unroll
  for (uint4& four : items) {
    four.y += four.x;
    four.z += four.y;
    four.w += four.z;
    const unsigned through_lane = warp_scan(four.w);
    four = plus(four, warp_total + through_lane - four.w);
    warp_total += of_last_lane(through_lane);
  }
  if (lane == 0) warp_totals[warp] = warp_total;
  __syncthreads();

  if (warp == 0) {
    const unsigned total = lane < kWarps ? warp_totals[lane] : 0;
    const unsigned through_warp = warp_scan(total);
    const unsigned before_tile = look_back(records, tile, of_last_lane(through_warp));
    if (lane < kWarps) before_warp[lane] = before_tile + through_warp - total;
  }
  __syncthreads();

#pragma unroll
  for (unsigned r = 0; r < kRounds; ++r) {
    store4(out, first + r * kPerRound, n, is_whole, plus(items[r], before_warp[warp]));
  }
}

// Clears the scratch memory. Block b also prefetches tile b, which no earlier tile is there to do.
__global__ void prepare_kernel(const unsigned* in, std::size_t n, Record* records, unsigned count) {
  prefetch(in, blockIdx.x, n);
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    records[i] = 0;
  }
}

// Far enough for a tile to arrive in time, and near enough for it to stay until it is used.
unsigned tiles_to_prefetch_ahead() {
  constexpr int kShareOfCache = 5;
  int device = 0;
  int cache_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, device);
  return cache_bytes / kShareOfCache / (kTile * sizeof(unsigned)) + 1;
}

void inclusive_scan(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                    cudaStream_t stream) {
  if (n == 0) return;

  // The scratch memory holds the records, then the ticket counter. All must start as zeros.
  const unsigned tiles = (n + kTile - 1) / kTile;
  auto* records = static_cast<Record*>(scratch);
  auto* tickets = reinterpret_cast<unsigned*>(records + tiles);
  const unsigned ahead = tiles_to_prefetch_ahead();
  prepare_kernel<<<ahead, kThreads, 0, stream>>>(in, n, records, tiles + 1);  // the counter too
  scan_kernel<<<tiles, kThreads, 0, stream>>>(in, out, n, tickets, records, ahead);
}
