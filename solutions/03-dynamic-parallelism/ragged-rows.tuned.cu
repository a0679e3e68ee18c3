// ragged-rows, tuned: the short rows are multiplied while the child grids are being launched.
//
// Launches from a kernel take tens of microseconds to get going. So they have a kernel and a stream
// of their own, and the kernel for the short rows leaves half of each SM free for the children.

#include <cuda_runtime.h>

#include <algorithm>

#include "api.hpp"

constexpr int kThreads = 256;
constexpr int kBatch = 4;               // entries that a thread asks for at once
constexpr int kLongRow = 2048;          // a longer row is worth a launch
constexpr int kEntriesPerBlock = 4096;  // in a child grid
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// The products of the entries first, first + stride, and so on. They are 0 outside begin to end.
__device__ void multiply_batch(const SparseMatrix& a, const float* x, int first, int stride,
                               int begin, int end, float (&products)[kBatch]) {
  int columns[kBatch];
  // The matrix is read once. __ldcs says so, and the caches then keep x in preference to it.
#pragma unroll
  for (int k = 0; k < kBatch; ++k) {
    const int entry = first + k * stride;
    const bool is_wanted = entry >= begin && entry < end;
    columns[k] = is_wanted ? __ldcs(a.columns + entry) : -1;
    products[k] = is_wanted ? __ldcs(a.values + entry) : 0;
  }
#pragma unroll
  for (int k = 0; k < kBatch; ++k) products[k] *= columns[k] >= 0 ? __ldg(x + columns[k]) : 0;
}

__global__ void long_row(SparseMatrix a, const float* x, int begin, int end, float* total) {
  const int stride = gridDim.x * kThreads;
  float sum = 0;
  for (int i = begin + blockIdx.x * kThreads + threadIdx.x; i < end; i += kBatch * stride) {
    float products[kBatch];
    multiply_batch(a, x, i, stride, begin, end, products);
    for (const float product : products) sum += product;
  }
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(kAllLanes, sum, offset);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void launch_long_rows(SparseMatrix a, const float* x, float* y, int threshold) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row >= a.rows) return;
  const int begin = a.row_starts[row];
  const int end = a.row_starts[row + 1];
  if (end - begin <= threshold) return;

  y[row] = 0;
  const int blocks = (end - begin + kEntriesPerBlock - 1) / kEntriesPerBlock;
  long_row<<<blocks, kThreads, 0, cudaStreamFireAndForget>>>(a, x, begin, end, y + row);
  if (cudaGetLastError() != cudaSuccess) __trap();
}

// Each lane gets the sum of the products from its `next` to its `end`. The lanes' rows follow each
// other in memory, so the warp multiplies a stretch of entries with all lanes, whatever rows those
// belong to. Then each lane picks its own products out of shared memory.
__device__ float sum_rows_together(const SparseMatrix& a, const float* x, int next, int end) {
  constexpr int kStretch = 32 * kBatch;
  __shared__ float stretches[kThreads / 32][kStretch];
  float* stretch = stretches[threadIdx.x / 32];
  const int lane = threadIdx.x % 32;
  const int end_of_all = __shfl_sync(kAllLanes, end, 31);

  float sum = 0;
  while (const unsigned unfinished = __ballot_sync(kAllLanes, next < end)) {
    const int begin = __shfl_sync(kAllLanes, next, __ffs(unfinished) - 1);
    const int first = begin & ~31;  // so that a warp's load lies in one cache line
    float products[kBatch];
    multiply_batch(a, x, first + lane, 32, begin, end_of_all, products);
    for (int k = 0; k < kBatch; ++k) stretch[32 * k + lane] = products[k];
    __syncwarp();
    for (; next < min(end, first + kStretch); ++next) sum += stretch[next - first];
    __syncwarp();
  }
  return sum;
}

__global__ void short_rows(SparseMatrix a, const float* x, float* y, int threshold) {
  for (int top = blockIdx.x * kThreads; top < a.rows; top += gridDim.x * kThreads) {
    // A lane with no row, or a long one, sums nothing, but still helps to multiply.
    const int row = top + threadIdx.x;
    const int begin = a.row_starts[min(row, a.rows)];
    const int end = a.row_starts[min(row + 1, a.rows)];
    const bool is_long = end - begin > threshold;
    const float sum = sum_rows_together(a, x, is_long ? end : begin, end);
    if (row < a.rows && !is_long) y[row] = sum;
  }
}

int blocks_for_half_the_gpu() {
  int device = 0;
  int multiprocessors = 0;
  int threads = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device);
  return multiprocessors * (threads / 2 / kThreads);
}

void sparse_multiply(SparseMatrix a, const float* x, float* y, int max_children,
                     cudaStream_t stream) {
  if (a.rows == 0) return;
  static cudaStream_t side = nullptr;
  static cudaEvent_t event = nullptr;
  if (side == nullptr) {
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  }
  const int threshold = std::max(kLongRow, a.entries / max_children);
  const int blocks = (a.rows + kThreads - 1) / kThreads;

  // The side stream starts after the caller's earlier work, and the caller's later work after it.
  cudaEventRecord(event, stream);
  short_rows<<<std::min(blocks, blocks_for_half_the_gpu()), kThreads, 0, stream>>>(a, x, y,
                                                                                   threshold);
  cudaStreamWaitEvent(side, event);
  launch_long_rows<<<blocks, kThreads, 0, side>>>(a, x, y, threshold);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event);
}
