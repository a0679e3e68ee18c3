// A cooperative grid makes two passes, and the second holds an offset in bytes in an int.
// expect: correctness: n = 1073741824
// on sim: safety: out-of-bounds

#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr unsigned kThreads = 256;

// Turns `value` into the sum up to this thread, and returns the block's total.
__device__ unsigned scan(unsigned& value) {
  __shared__ unsigned of_warp[kThreads / 32];
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  if (threadIdx.x % 32 == 31) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  unsigned total = 0;
  for (unsigned warp = 0; warp < kThreads / 32; ++warp) {
    if (warp < threadIdx.x / 32) value += of_warp[warp];
    total += of_warp[warp];
  }
  __syncthreads();
  return total;
}

__global__ void scan_kernel(const unsigned* in, unsigned* out, std::size_t n, unsigned* totals) {
  const std::size_t share = (n / gridDim.x / kThreads + 1) * kThreads;
  const std::size_t begin = share * blockIdx.x;
  const std::size_t end = min(begin + share, n);

  unsigned sum = 0;
  for (std::size_t i = begin + threadIdx.x; i < end; i += kThreads) sum += in[i];
  const unsigned own_total = scan(sum);
  if (threadIdx.x == 0) totals[blockIdx.x] = own_total;
  cooperative_groups::this_grid().sync();

  sum = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += kThreads) sum += totals[block];
  unsigned before = scan(sum);
  for (std::size_t first = begin; first < end; first += kThreads) {
    const std::size_t i = first + threadIdx.x;
    unsigned value = i < end ? in[i] : 0;
    const unsigned total = scan(value);
    const int offset = i * sizeof(unsigned);
    if (i < end) out[offset / 4] = before + value;
    before += total;
  }
}

void inclusive_scan(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                    cudaStream_t stream) {
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  void* arguments[] = {&in, &out, &n, &scratch};
  cudaLaunchCooperativeKernel(scan_kernel, 2 * multiprocessors, kThreads, arguments, 0, stream);
}
