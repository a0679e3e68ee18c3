// quicksort, tuned: the path down the tree is as short as can be, and each step on it is one pass.

#include <cuda_runtime.h>

#include <climits>

constexpr int kThreads = 1024;
constexpr int kCutOff = 4096;  // so many keys are sorted in shared memory
constexpr int kInFlight = 8;   // loads of each thread, in a partition
constexpr int kSamples = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// A range of keys lies in `from`, and is partitioned into the same places of `to`. The two arrays
// change roles at each level, so nothing is copied back. Keys that are in order go to `sorted`.
struct Arrays {
  unsigned* from;
  unsigned* to;
  unsigned* sorted;
};

// After a partition, `less` keys below the pivot come first, and `greater` keys above it last.
struct Split {
  int less;
  int greater;
};

// The median of 32 keys that lie far apart. Each lane loads one, and counts the smaller ones.
__device__ unsigned choose_pivot(const unsigned* keys, int n) {
  const int lane = threadIdx.x % kSamples;
  const unsigned own = keys[n / kSamples * lane];
  int smaller = 0;
  for (int other = 0; other < kSamples; ++other) {
    const unsigned key = __shfl_sync(kAllLanes, own, other);
    smaller += key < own || (key == own && other < lane);
  }
  return __shfl_sync(kAllLanes, own, __ffs(__ballot_sync(kAllLanes, smaller == kSamples / 2)) - 1);
}

// The whole block calls this. Keys that equal the pivot go straight to their final places.
__device__ Split partition(const unsigned* from, unsigned* to, unsigned* sorted, int n) {
  __shared__ Split split;
  if (threadIdx.x == 0) split = {0, 0};
  const unsigned pivot = choose_pivot(from, n);
  __syncthreads();
  for (int first = threadIdx.x; first < n; first += kInFlight * kThreads) {
    // One block has to hide the latency by itself, so a thread asks for several keys at once.
    unsigned keys[kInFlight];
    for (int k = 0; k < kInFlight; ++k) {
      keys[k] = first + k * kThreads < n ? from[first + k * kThreads] : pivot;
    }
    for (const unsigned key : keys) {
      if (key < pivot) to[atomicAdd(&split.less, 1)] = key;
      if (key > pivot) to[n - 1 - atomicAdd(&split.greater, 1)] = key;
    }
  }
  __syncthreads();
  for (int i = split.less + threadIdx.x; i < n - split.greater; i += kThreads) sorted[i] = pivot;
  return split;
}

// A bitonic sort of up to kCutOff keys: a fixed pattern of swaps. The whole block calls this.
__device__ void sort_small(const unsigned* from, unsigned* sorted, int n) {
  __shared__ unsigned tile[kCutOff];
  int padded = 1;
  while (padded < n) padded *= 2;
  for (int i = threadIdx.x; i < padded; i += kThreads) tile[i] = i < n ? from[i] : UINT_MAX;
  __syncthreads();
  for (int run = 2; run <= padded; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      for (int pair = threadIdx.x; pair < padded / 2; pair += kThreads) {
        const int i = 2 * pair - (pair & (gap - 1));
        const unsigned low = min(tile[i], tile[i + gap]);
        const unsigned high = max(tile[i], tile[i + gap]);
        const bool ascends = (i & run) == 0;
        tile[i] = ascends ? low : high;
        tile[i + gap] = ascends ? high : low;
      }
      __syncthreads();
    }
  }
  for (int i = threadIdx.x; i < n; i += kThreads) sorted[i] = tile[i];
}

// Block 0 sorts the lower side of the n keys from `start` on, and block 1 the upper.
__global__ void __launch_bounds__(kThreads) sort_sides(Arrays in, int start, int n, Split sides) {
  const int first = blockIdx.x == 0 ? start : start + n - sides.greater;
  const int count = blockIdx.x == 0 ? sides.less : sides.greater;
  if (count <= kCutOff) {
    sort_small(in.from + first, in.sorted + first, count);
    return;
  }
  const Split split = partition(in.from + first, in.to + first, in.sorted + first, count);
  if (threadIdx.x != 0) return;
  sort_sides<<<2, kThreads, 0, cudaStreamFireAndForget>>>({in.to, in.from, in.sorted}, first, count,
                                                          split);
  if (cudaGetLastError() != cudaSuccess) __trap();
}

void quicksort(unsigned* keys, unsigned* spare, int n, cudaStream_t stream) {
  if (n > 1) sort_sides<<<1, kThreads, 0, stream>>>({keys, spare, keys}, 0, n, {n, 0});
}
