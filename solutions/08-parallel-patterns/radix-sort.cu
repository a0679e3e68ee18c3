// radix-sort: four passes of 8 bits. Each counts the digits of every tile, scans the counts, and
// scatters the keys. A tile is sorted in shared memory first, so that it leaves in runs.

#include <cuda_runtime.h>

#include <cstddef>

constexpr unsigned kBits = 8;
constexpr unsigned kDigits = 1 << kBits;
constexpr unsigned kThreads = kDigits;  // thread d looks after digit d
constexpr unsigned kWarps = kThreads / 32;
constexpr unsigned kRounds = 16;  // keys for each thread
constexpr unsigned kTile = kThreads * kRounds;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Fills the last tile. It has the highest digit in every pass, so it stays at the tile's end.
constexpr unsigned kPadding = 0xFFFFFFFF;

// The sum of `value` over this lane and those before it.
__device__ unsigned warp_scan(unsigned value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

__device__ unsigned of_last_lane(unsigned value) { return __shfl_sync(kAllLanes, value, 31); }

struct Sums {
  unsigned before;  // over the threads before this one
  unsigned total;   // over the block
};

// Every thread of the block must call it.
__device__ Sums block_scan(unsigned value) {
  __shared__ unsigned warp_totals[32];
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const unsigned through_lane = warp_scan(value);
  if (lane == 31) warp_totals[warp] = through_lane;
  __syncthreads();
  const unsigned warp_total = lane < blockDim.x / 32 ? warp_totals[lane] : 0;
  __syncthreads();  // the next call may overwrite them
  const unsigned through_warp = warp_scan(warp_total);
  const unsigned before_warp = __shfl_sync(kAllLanes, through_warp - warp_total, warp);
  return {before_warp + through_lane - value, of_last_lane(through_warp)};
}

__device__ unsigned digit_of(unsigned key, unsigned shift) { return key >> shift & (kDigits - 1); }

// Each warp gets a stretch of the tile. The keys' order is by warp, then by round, then by lane.
__device__ void load_tile(const unsigned* from, unsigned n, unsigned (&keys)[kRounds]) {
  const unsigned first = blockIdx.x * kTile + threadIdx.x / 32 * 32 * kRounds + threadIdx.x % 32;
#pragma unroll
  for (unsigned round = 0; round < kRounds; ++round) {
    const unsigned i = first + 32 * round;
    keys[round] = i < n ? from[i] : kPadding;
  }
}

// The padding is counted too. That moves no key, since none comes after it.
__global__ void count_kernel(const unsigned* from, unsigned n, unsigned shift, unsigned* counts) {
  __shared__ unsigned histogram[kDigits];
  unsigned keys[kRounds];
  load_tile(from, n, keys);
  histogram[threadIdx.x] = 0;
  __syncthreads();
  for (const unsigned key : keys) atomicAdd(&histogram[digit_of(key, shift)], 1);
  __syncthreads();
  counts[threadIdx.x * gridDim.x + blockIdx.x] = histogram[threadIdx.x];
}

// `counts` has a row for each digit, and a column for each tile. Block d replaces each count in row
// d with the sum of those before it, and leaves the sum of the whole row in totals[d].
__global__ void scan_kernel(unsigned* counts, unsigned tiles, unsigned* totals) {
  unsigned* row = counts + blockIdx.x * tiles;
  unsigned carried = 0;
  for (unsigned first = 0; first < tiles; first += blockDim.x) {
    const unsigned tile = first + threadIdx.x;
    const Sums sums = block_scan(tile < tiles ? row[tile] : 0);
    if (tile < tiles) row[tile] = carried + sums.before;
    carried += sums.total;
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = carried;
}

// Gives each lane the next free place for its digit. Lanes with one digit keep their order.
__device__ unsigned take_place(unsigned* next, unsigned digit) {
  const unsigned peers = __match_any_sync(kAllLanes, digit);
  const unsigned rank = __popc(peers & ((1u << threadIdx.x % 32) - 1));
  const unsigned place = next[digit] + rank;
  __syncwarp();  // all the peers have read it
  if (rank == 0) next[digit] = place + __popc(peers);
  __syncwarp();  // and the next round sees the new value
  return place;
}

__global__ void scatter_kernel(const unsigned* from, unsigned* to, unsigned n, unsigned shift,
                               const unsigned* counts, const unsigned* totals) {
  __shared__ unsigned by_warp[kWarps][kDigits];  // first counts, and then places in `sorted`
  __shared__ unsigned sorted[kTile];
  __shared__ unsigned moves[kDigits];  // from a key's place in `sorted` to its place in `to`

  const unsigned warp = threadIdx.x / 32;
  const unsigned own_digit = threadIdx.x;
  unsigned keys[kRounds];
  load_tile(from, n, keys);

  for (auto& row : by_warp) row[own_digit] = 0;
  __syncthreads();
  for (const unsigned key : keys) atomicAdd(&by_warp[warp][digit_of(key, shift)], 1);
  __syncthreads();

  // In the sorted tile, the keys with one digit follow those with lower ones, warp after warp.
  unsigned in_tile = 0;
  for (const auto& row : by_warp) in_tile += row[own_digit];
  const unsigned start_in_tile = block_scan(in_tile).before;
  unsigned place = start_in_tile;
  for (auto& row : by_warp) {
    const unsigned in_warp = row[own_digit];
    row[own_digit] = place;
    place += in_warp;
  }

  // In the output they do likewise, tile after tile.
  const unsigned with_lower_digits = block_scan(totals[own_digit]).before;
  const unsigned in_earlier_tiles = counts[own_digit * gridDim.x + blockIdx.x];
  moves[own_digit] = with_lower_digits + in_earlier_tiles - start_in_tile;
  __syncthreads();

#pragma unroll
  for (const unsigned key : keys) sorted[take_place(by_warp[warp], digit_of(key, shift))] = key;
  __syncthreads();

  const unsigned length = min(kTile, n - blockIdx.x * kTile);
  for (unsigned i = threadIdx.x; i < length; i += kThreads) {
    const unsigned key = sorted[i];
    to[i + moves[digit_of(key, shift)]] = key;
  }
}

void radix_sort(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                cudaStream_t stream) {
  if (n == 0) return;

  const unsigned tiles = (n + kTile - 1) / kTile;
  auto* spare = static_cast<unsigned*>(scratch);
  unsigned* totals = spare + n;
  unsigned* counts = totals + kDigits;

  // The keys go to and fro between `spare` and `out`. An even number of passes ends in `out`.
  const unsigned* from = in;
  for (unsigned shift = 0; shift < 32; shift += kBits) {
    unsigned* to = from == spare ? out : spare;
    count_kernel<<<tiles, kThreads, 0, stream>>>(from, n, shift, counts);
    scan_kernel<<<kDigits, kThreads, 0, stream>>>(counts, tiles, totals);
    scatter_kernel<<<tiles, kThreads, 0, stream>>>(from, to, n, shift, counts, totals);
    from = to;
  }
}
