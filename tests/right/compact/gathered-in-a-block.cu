// Each thread has a run of neighbours, and the block gathers what it keeps in shared memory. One
// thread looks back, and flag and count share 32 bits: only the last tile's count could need 31.
// may be too slow

#include <cuda_runtime.h>

#include <cstddef>
#include <cuda/atomic>

constexpr unsigned kThreads = 128;
constexpr unsigned kRun = 15;  // odd, for the banks
constexpr unsigned kTile = kThreads * kRun;

using Word = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

__global__ void keep(const int* in, unsigned n, int threshold, int* out, unsigned* count,
                     unsigned* words) {
  __shared__ int values[kTile];
  __shared__ unsigned starts[kThreads + 1];
  __shared__ unsigned tile;
  __shared__ unsigned base;

  if (threadIdx.x == 0) tile = atomicAdd(&words[gridDim.x], 1);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kTile; i += kThreads) {
    values[i] = tile * kTile + i < n ? in[tile * kTile + i] : threshold;
  }
  __syncthreads();

  int run[kRun];
  unsigned mine = 0;
  for (unsigned i = 0; i < kRun; ++i) {
    run[i] = values[threadIdx.x * kRun + i];
    mine += run[i] > threshold;
  }
  starts[threadIdx.x + 1] = mine;
  __syncthreads();

  if (threadIdx.x == 0) {
    starts[0] = 0;
    for (unsigned t = 0; t < kThreads; ++t) starts[t + 1] += starts[t];
    const unsigned own = starts[kThreads];
    Word(words[tile]).store(own << 2 | 1, cuda::memory_order_relaxed);
    unsigned sum = 0;
    unsigned word = 0;
    for (unsigned earlier = tile; earlier != 0 && (word & 2) == 0; --earlier) {
      do {
        word = Word(words[earlier - 1]).load(cuda::memory_order_relaxed);
      } while (word == 0);
      sum += word >> 2;
    }
    Word(words[tile]).store((sum + own) << 2 | 2, cuda::memory_order_relaxed);
    base = sum;
    if (tile + 1 == gridDim.x) *count = sum + own;
  }
  __syncthreads();

  unsigned slot = starts[threadIdx.x];
  for (unsigned i = 0; i < kRun; ++i) {
    if (run[i] > threshold) values[slot++] = run[i];
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < starts[kThreads]; i += kThreads) out[base + i] = values[i];
}

void keep_above(const int* in, std::size_t n, int threshold, int* out, unsigned* count,
                void* scratch, cudaStream_t stream) {
  const unsigned tiles = n / kTile + 1;
  cudaMemsetAsync(scratch, 0, (tiles + 1) * sizeof(unsigned), stream);
  keep<<<tiles, kThreads, 0, stream>>>(in, n, threshold, out, count,
                                       static_cast<unsigned*>(scratch));
}
