// A cooperative grid makes two passes, and the second holds an offset in bytes in an int.
// expect: correctness: n = 1073741824
// on sim: safety: out-of-bounds

#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cub/block/block_scan.cuh>

constexpr unsigned kThreads = 256;
using BlockScan = cub::BlockScan<unsigned, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

__global__ void scan_kernel(const unsigned* in, unsigned* out, std::size_t n, unsigned* totals) {
  __shared__ BlockScan::TempStorage storage;
  const auto scan = [](unsigned& value) {
    unsigned total;
    BlockScan(storage).InclusiveSum(value, value, total);
    __syncthreads();
    return total;
  };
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
