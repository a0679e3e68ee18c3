// clusters, without a cluster: one block takes all the steps of a plate, so __syncthreads() is all
// that they need. But a plate does not fit in its shared memory, and stays in global memory.

#include <cuda_runtime.h>

constexpr int kSide = 256;  // of a plate
constexpr int kCells = kSide * kSide;
constexpr int kThreads = 1024;

__device__ unsigned cell_at(const unsigned* plate, int row, int col) {
  return plate[(row + kSide) % kSide * kSide + (col + kSide) % kSide];
}

__global__ void diffuse_kernel(const unsigned* in, unsigned* out, unsigned* scratch, int steps) {
  const unsigned* now = in + blockIdx.x * kCells;
  for (int left = steps; left > 0; --left) {
    unsigned* next = (left % 2 == 1 ? out : scratch) + blockIdx.x * kCells;
    for (int cell = threadIdx.x; cell < kCells; cell += kThreads) {
      const int row = cell / kSide;
      const int col = cell % kSide;
      const unsigned around = cell_at(now, row - 1, col) + cell_at(now, row + 1, col) +
                              cell_at(now, row, col - 1) + cell_at(now, row, col + 1);
      next[cell] = (4 * now[cell] + around) / 8;
    }
    __syncthreads();  // it orders the block's accesses to global memory too
    now = next;
  }
}

void diffuse(const unsigned* in, unsigned* out, unsigned* scratch, int plates, int steps,
             cudaStream_t stream) {
  if (plates == 0) return;
  diffuse_kernel<<<plates, kThreads, 0, stream>>>(in, out, scratch, steps);
}
