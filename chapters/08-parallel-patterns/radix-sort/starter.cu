// radix-sort: one pass for each bit, from the lowest to the highest. This is right, but slow.

#include <cuda_runtime.h>

#include <cstddef>

// TODO: 32 passes move each key 96 times. Take 8 bits in each pass, and tiles of several thousand
// keys. scan_kernel and radix_sort can stay as they are.
constexpr unsigned kBits = 1;
constexpr unsigned kDigits = 1 << kBits;
constexpr unsigned kThreads = 512;
constexpr unsigned kTile = kThreads;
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

__global__ void count_kernel(const unsigned* keys, unsigned n, unsigned shift, unsigned* counts) {
  // TODO: make a histogram of the tile's digits in shared memory. (About 10 lines.)
  const unsigned first = blockIdx.x * kTile;
  const unsigned i = first + threadIdx.x;
  const unsigned ones = __syncthreads_count(i < n && digit_of(keys[i], shift) == 1);
  if (threadIdx.x == 0) {
    counts[blockIdx.x] = min(kTile, n - first) - ones;
    counts[gridDim.x + blockIdx.x] = ones;
  }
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

__global__ void scatter_kernel(const unsigned* from, unsigned* to, unsigned n, unsigned shift,
                               const unsigned* counts, const unsigned* totals) {
  // TODO: rank each key among those of the tile that have its digit, without changing their order.
  // Sort the tile in shared memory, and write it out from there. (About 50 lines.)
  const unsigned i = blockIdx.x * kTile + threadIdx.x;
  const unsigned key = i < n ? from[i] : 0;
  const unsigned digit = digit_of(key, shift);
  const unsigned ones_before = block_scan(digit).before;
  if (i >= n) return;

  const unsigned with_lower_digits = digit == 1 ? totals[0] : 0;
  const unsigned in_earlier_tiles = counts[digit * gridDim.x + blockIdx.x];
  const unsigned rank = digit == 1 ? ones_before : threadIdx.x - ones_before;
  to[with_lower_digits + in_earlier_tiles + rank] = key;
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
