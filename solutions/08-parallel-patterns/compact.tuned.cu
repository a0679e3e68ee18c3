// compact, tuned. Three ideas on top of the plain solution:
//
// 1. The input moves as int4, and one scan of packed bytes ranks four rounds at once.
// 2. A warp gathers what it keeps in shared memory, and writes it out in whole lines.
// 3. As in the tuned scan, a block asks for a later tile to be brought into the L2 cache, so that
//    the memory has work while the block looks back.

#include <cuda_runtime.h>

#include <cstddef>
#include <cuda/atomic>

constexpr unsigned kThreads = 512;
constexpr unsigned kRounds = 16;  // int4s for each thread
constexpr int kShareOfCache = 5;  // the prefetch runs ahead by this fraction of the L2 cache

constexpr unsigned kWarps = kThreads / 32;
constexpr unsigned kPerRound = 32 * 4;  // elements that a warp loads at once: a byte counts them
constexpr unsigned kBatch = 4;          // rounds whose counts share a word
constexpr unsigned kTile = kWarps * kRounds * kPerRound;
constexpr unsigned kAllLanes = 0xFFFFFFFF;
static_assert(kRounds % kBatch == 0);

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

// Starts to bring a tile into the L2 cache, a line of 32 elements at a time. Nothing waits for it.
__device__ void prefetch(const int* in, unsigned tile, unsigned n) {
#pragma unroll
  for (unsigned done = 0; done < kTile; done += 32 * kThreads) {
    const unsigned i = tile * kTile + done + 32 * threadIdx.x;
    if (i < n) asm volatile("prefetch.global.L2 [%0];" ::"l"(in + i));
  }
}

// Byte r of the result is how many elements this lane keeps in round r of the batch.
__device__ unsigned packed_counts(const int4* batch, int threshold) {
  unsigned counts = 0;
#pragma unroll
  for (unsigned r = 0; r < kBatch; ++r) {
    const int values[] = {batch[r].x, batch[r].y, batch[r].z, batch[r].w};
    for (const int value : values) counts += value > threshold ? 1u << 8 * r : 0;
  }
  return counts;
}

// A warp puts what it keeps of a batch into `gathered`, in order, and returns how much that is.
__device__ unsigned gather(const int4* batch, unsigned counts, int threshold, int* gathered) {
  const unsigned through_lane = warp_scan(counts);
  const unsigned before_lane = through_lane - counts;
  const unsigned in_round = of_last_lane(through_lane);
  unsigned kept = 0;
#pragma unroll
  for (unsigned r = 0; r < kBatch; ++r) {
    int* slot = gathered + kept + (before_lane >> 8 * r & 0xFF);
    const int values[] = {batch[r].x, batch[r].y, batch[r].z, batch[r].w};
    for (const int value : values) {
      if (value > threshold) *slot++ = value;
    }
    kept += in_round >> 8 * r & 0xFF;
  }
  return kept;
}

__global__ void __launch_bounds__(kThreads)
    compact_kernel(const int* in, unsigned n, int threshold, int* out, unsigned* count,
                   unsigned* tickets, Record* records, unsigned tiles_ahead) {
  __shared__ unsigned tile;
  __shared__ unsigned kept_by_warp[kWarps];
  __shared__ unsigned before_warp[kWarps];
  __shared__ int gathered[kWarps][kBatch * kPerRound];

  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  const unsigned warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const unsigned first = tile * kTile + warp * kRounds * kPerRound + lane * 4;

  // Only the last tile pays for guards. __ldcs and __stcs say that the data is not needed again, so
  // the cache drops it before it drops a prefetched tile.
  int4 items[kRounds];
  if (tile < n / kTile) {
    const auto* fours = reinterpret_cast<const int4*>(in + first);
#pragma unroll
    for (unsigned r = 0; r < kRounds; ++r) items[r] = __ldcs(fours + 32 * r);
  } else {
    const auto at = [&](unsigned i) { return i < n ? in[i] : threshold; };
#pragma unroll
    for (unsigned r = 0; r < kRounds; ++r) {
      const unsigned i = first + r * kPerRound;
      items[r] = {at(i), at(i + 1), at(i + 2), at(i + 3)};
    }
  }
  prefetch(in, tile + tiles_ahead, n);

  unsigned counts[kRounds / kBatch];
  unsigned kept = 0;
#pragma unroll
  for (unsigned batch = 0; batch < kRounds / kBatch; ++batch) {
    counts[batch] = packed_counts(items + batch * kBatch, threshold);
    kept = __dp4a(counts[batch], 0x01010101u, kept);  // adds the four bytes
  }
  kept = warp_scan(kept);
  if (lane == 31) kept_by_warp[warp] = kept;
  __syncthreads();

  if (warp == 0) {
    const unsigned own = lane < kWarps ? kept_by_warp[lane] : 0;
    const unsigned through_warp = warp_scan(own);
    const unsigned in_tile = of_last_lane(through_warp);
    const unsigned before_tile = look_back(records, tile, in_tile);
    if (lane < kWarps) before_warp[lane] = before_tile + through_warp - own;
    if (lane == 0 && tile == gridDim.x - 1) *count = before_tile + in_tile;
  }
  __syncthreads();

  unsigned slot = before_warp[warp];
#pragma unroll
  for (unsigned batch = 0; batch < kRounds / kBatch; ++batch) {
    const int length = gather(items + batch * kBatch, counts[batch], threshold, gathered[warp]);
    __syncwarp();
    // Lane 0 starts at the line of 128 bytes that holds the first slot.
    int* const to = out + slot;
    for (int i = lane - static_cast<int>(slot % 32); i < length; i += 32) {
      if (i >= 0) __stcs(to + i, gathered[warp][i]);
    }
    __syncwarp();
    slot += length;
  }
}

// Clears the scratch memory. Block b also prefetches tile b, which no earlier tile is there to do.
__global__ void prepare_kernel(const int* in, unsigned n, Record* records, unsigned count) {
  prefetch(in, blockIdx.x, n);
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    records[i] = 0;
  }
}

unsigned tiles_to_prefetch_ahead() {
  int device = 0;
  int cache_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, device);
  return cache_bytes / kShareOfCache / (kTile * sizeof(int)) + 1;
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
  const unsigned ahead = tiles_to_prefetch_ahead();
  prepare_kernel<<<ahead, kThreads, 0, stream>>>(in, n, records, tiles + 1);  // the counter too
  compact_kernel<<<tiles, kThreads, 0, stream>>>(in, n, threshold, out, count, tickets, records,
                                                 ahead);
}
