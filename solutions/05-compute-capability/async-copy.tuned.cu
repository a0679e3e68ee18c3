// async-copy, tuned: four warps only copy, and one only hashes.
//
// Hashing is a chain of dependent instructions, so whatever else its warp does adds to the time.
// Each stage has a barrier for "full" and one for "free", and neither side waits unless it must.

#include <cuda_runtime.h>

#include <cuda/barrier>

constexpr int kRows = 32;    // of a block, one for each thread that hashes
constexpr int kChunks = 16;  // in a row of a tile. A chunk is four words
constexpr int kStages = 5;
constexpr int kCopiers = 128;

using Barrier = cuda::barrier<cuda::thread_scope_block>;

// Each lap of the ring is one phase of each barrier.
struct Ring {
  uint4 tiles[kStages][kRows][kChunks + 1];  // padded against bank conflicts
  Barrier full[kStages];
  Barrier free[kStages];
};

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ void start_copy(uint4* to, const uint4* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from)
               : "memory");
}

// The thread goes on at once. Its arrival is counted when its copies so far have landed.
__device__ void arrive_after_copies(Barrier* barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(barrier))
               : "memory");
}

__device__ void copy_tiles(Ring& ring, const uint4* chunks, int rows, int row_chunks) {
  const int top = blockIdx.x * kRows;
  const int x = threadIdx.x % kChunks;
  for (int step = 0; step * kChunks < row_chunks; ++step) {
    const int stage = step % kStages;
    if (step >= kStages) ring.free[stage].wait_parity((step / kStages - 1) % 2);
    const int col = step * kChunks + x;
#pragma unroll
    for (int done = 0; done < kRows; done += kCopiers / kChunks) {
      const int y = done + threadIdx.x / kChunks;
      if (top + y < rows && col < row_chunks) {
        start_copy(&ring.tiles[stage][y][x], &chunks[(top + y) * row_chunks + col]);
      }
    }
    arrive_after_copies(&ring.full[stage]);
  }
  asm volatile("cp.async.wait_all;" ::: "memory");  // a thread must outlive its copies
}

__device__ unsigned mix(unsigned hash, uint4 chunk) {
  for (const unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) {
    const unsigned product = (hash ^ word) * 0x9E3779B1;
    hash = product << 13 | product >> 19;
  }
  return hash;
}

// A thread with no row hashes nothing, but the barriers still count on it.
__device__ unsigned hash_tiles(Ring& ring, int y, bool has_row, int row_chunks) {
  unsigned hash = 1;
  for (int step = 0; step * kChunks < row_chunks; ++step) {
    const int stage = step % kStages;
    ring.full[stage].wait_parity(step / kStages % 2);
    const int chunks_left = has_row ? row_chunks - step * kChunks : 0;
    if (chunks_left >= kChunks) {
#pragma unroll
      for (int x = 0; x < kChunks; ++x) hash = mix(hash, ring.tiles[stage][y][x]);
    } else {
      for (int x = 0; x < chunks_left; ++x) hash = mix(hash, ring.tiles[stage][y][x]);
    }
    static_cast<void>(ring.free[stage].arrive());
  }
  return hash;
}

__global__ void hash_kernel(const uint4* chunks, unsigned* hashes, int rows, int row_chunks) {
  // Shared memory runs no constructors, so the ring is made of bytes, and init() sets it up.
  __shared__ __align__(16) char bytes[sizeof(Ring)];
  Ring& ring = *reinterpret_cast<Ring*>(bytes);
  if (threadIdx.x < kStages) {
    init(&ring.full[threadIdx.x], kCopiers);
    init(&ring.free[threadIdx.x], kRows);
  }
  __syncthreads();

  if (threadIdx.x < kCopiers) {
    copy_tiles(ring, chunks, rows, row_chunks);
    return;
  }
  const int y = threadIdx.x - kCopiers;
  const int row = blockIdx.x * kRows + y;
  const unsigned hash = hash_tiles(ring, y, row < rows, row_chunks);
  if (row < rows) hashes[row] = hash;
}

void hash_rows(const unsigned* words, unsigned* hashes, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  hash_kernel<<<(rows + kRows - 1) / kRows, kCopiers + kRows, 0, stream>>>(
      reinterpret_cast<const uint4*>(words), hashes, rows, cols / 4);
}
