// async-copy, tuned: a shorter hash, and four warps that only copy while one only hashes.
//
// Hashing is a chain of dependent instructions, and the gain comes from taking one of them out.
// Each stage has a barrier for "full" and one for "free", and neither side waits unless it must.

#include <cuda_runtime.h>

#include <cuda/barrier>

constexpr int kRows = 32;    // of a block, one for each thread that hashes
constexpr int kChunks = 16;  // in a row of a tile. A chunk is four words
constexpr int kStages = 5;
constexpr int kCopiers = 128;

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// The thread goes on at once. Its arrival is counted when its copies so far have landed.
__device__ void arrive_after_copies(Barrier* barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(barrier))
               : "memory");
}

// The intrinsic rotates in one instruction. Of two shifts, nvcc makes a second multiplication.
__device__ unsigned mix(unsigned hash, uint4 chunk) {
  for (const unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) {
    hash = (hash ^ word) * 0x9E3779B1;
    hash = __funnelshift_l(hash, hash, 13);
  }
  return hash;
}

__global__ void hash_kernel(const uint4* chunks, unsigned* hashes, int rows, int row_chunks) {
  __shared__ uint4 ring[kStages][kRows][kChunks + 1];  // padded against bank conflicts
  // Shared memory runs no constructors, so the barriers are bytes until init() sets them up.
  __shared__ __align__(8) char storage[2 * kStages * sizeof(Barrier)];
  Barrier* is_full = reinterpret_cast<Barrier*>(storage);
  Barrier* is_free = is_full + kStages;
  if (threadIdx.x < kStages) {
    init(&is_full[threadIdx.x], kCopiers);
    init(&is_free[threadIdx.x], kRows);
  }
  __syncthreads();

  // Each lap of the ring is one phase of each barrier.
  const int top = blockIdx.x * kRows;
  const int steps = (row_chunks + kChunks - 1) / kChunks;
  if (threadIdx.x < kCopiers) {
    for (int step = 0; step < steps; ++step) {
      const int stage = step % kStages;
      if (step >= kStages) is_free[stage].wait_parity((step / kStages - 1) % 2);
      const int x = threadIdx.x % kChunks;
      const int col = step * kChunks + x;
#pragma unroll
      for (int i = 0; i < kRows; i += kCopiers / kChunks) {
        const int y = i + threadIdx.x / kChunks;
        if (top + y >= rows || col >= row_chunks) continue;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"(shared_address(&ring[stage][y][x])),
                       "l"(chunks + (top + y) * row_chunks + col)
                     : "memory");
      }
      arrive_after_copies(&is_full[stage]);
    }
    asm volatile("cp.async.wait_all;" ::: "memory");  // leave no copy under way
    return;
  }

  // A thread with no row hashes nothing, but the barriers still count on it.
  const int y = threadIdx.x - kCopiers;
  unsigned hash = 1;
  for (int step = 0; step < steps; ++step) {
    const int stage = step % kStages;
    is_full[stage].wait_parity(step / kStages % 2);
    const int count = top + y < rows ? row_chunks - step * kChunks : 0;
    if (count >= kChunks) {
#pragma unroll
      for (int x = 0; x < kChunks; ++x) hash = mix(hash, ring[stage][y][x]);
    } else {
      for (int x = 0; x < count; ++x) hash = mix(hash, ring[stage][y][x]);
    }
    static_cast<void>(is_free[stage].arrive());
  }
  if (top + y < rows) hashes[top + y] = hash;
}

void hash_rows(const unsigned* words, unsigned* hashes, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  hash_kernel<<<(rows - 1) / kRows + 1, kCopiers + kRows, 0, stream>>>(
      reinterpret_cast<const uint4*>(words), hashes, rows, cols / 4);
}
