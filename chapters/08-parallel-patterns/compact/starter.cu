// compact: keep the elements above a threshold, in their order. This is right, but slow.

#include <cuda_runtime.h>

#include <cstddef>

constexpr unsigned kThreads = 512;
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

// TODO: the input is read twice, once to count and once to move. Replace the three kernels with
// one, in which a block holds a tile of several elements a thread, and looks back for the number
// kept before it. (About 70 lines, of which your look back from scan is 25.)
__global__ void count_kernel(const int* in, std::size_t n, int threshold, unsigned* counts) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  const unsigned kept = __syncthreads_count(i < n && in[i] > threshold);
  if (threadIdx.x == 0) counts[blockIdx.x] = kept;
}

// One block replaces each count with the sum of those before it.
__global__ void scan_kernel(unsigned* counts, unsigned tiles, unsigned* total) {
  unsigned carried = 0;
  for (unsigned first = 0; first < tiles; first += blockDim.x) {
    const unsigned tile = first + threadIdx.x;
    const Sums sums = block_scan(tile < tiles ? counts[tile] : 0);
    if (tile < tiles) counts[tile] = carried + sums.before;
    carried += sums.total;
  }
  if (threadIdx.x == 0) *total = carried;
}

__global__ void scatter_kernel(const int* in, std::size_t n, int threshold, int* out,
                               const unsigned* before_tile) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  const int value = i < n ? in[i] : threshold;
  const unsigned before_thread = block_scan(value > threshold).before;
  if (value > threshold) out[before_tile[blockIdx.x] + before_thread] = value;
}

void keep_above(const int* in, std::size_t n, int threshold, int* out, unsigned* count,
                void* scratch, cudaStream_t stream) {
  if (n == 0) {
    cudaMemsetAsync(count, 0, sizeof *count, stream);
    return;
  }

  // TODO: clear the tiles' records in `scratch`, and launch once. (About 5 lines.)
  const unsigned tiles = (n + kThreads - 1) / kThreads;
  auto* counts = static_cast<unsigned*>(scratch);
  count_kernel<<<tiles, kThreads, 0, stream>>>(in, n, threshold, counts);
  scan_kernel<<<1, 1024, 0, stream>>>(counts, tiles, count);
  scatter_kernel<<<tiles, kThreads, 0, stream>>>(in, n, threshold, out, counts);
}
