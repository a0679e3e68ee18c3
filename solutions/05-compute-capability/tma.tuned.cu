// tma, tuned: four pixels at a time, and the TMA stores the result too, so no thread tests an edge.

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>

// A block blurs kWidth x kHeight pixels. With its rims, that is 256, the widest that a box can be.
constexpr int kWidth = 224;
constexpr int kHeight = 64;
constexpr int kOwnRows = 16;  // a thread takes four pixels in each of so many rows
constexpr int kRim = 16;      // one column would do, but a box starts and ends at 16 bytes

using Tile = unsigned[kHeight + 2][(kRim + kWidth + kRim) / 4];
using Result = unsigned[kHeight][kWidth / 4];

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Makes a barrier that waits for one arrival. Other threads may use it after a __syncthreads().
__device__ void make_barrier(std::uint64_t* barrier) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(barrier)) : "memory");
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // so that the TMA sees it too
}

// Arrives at the barrier, and tells it to wait for this many bytes as well.
__device__ void arrive_and_expect(std::uint64_t* barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(shared_address(barrier)), "r"(bytes)
               : "memory");
}

// Starts to copy the box whose first element is (x, y). Its bytes are reported to the barrier.
__device__ void load_box(void* tile, const CUtensorMap* map, int x, int y, std::uint64_t* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];"
      :
      : "r"(shared_address(tile)), "l"(map), "r"(x), "r"(y), "r"(shared_address(barrier))
      : "memory");
}

// Waits for the end of the barrier's phase number `phase`, counted from 0.
__device__ void wait_for(std::uint64_t* barrier, unsigned phase) {
  while (true) {
    unsigned is_over = 0;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(is_over)
        : "r"(shared_address(barrier)), "r"(phase % 2)
        : "memory");
    if (is_over != 0) return;
  }
}

// Copies a box out, clipped to the tensor with its rows rounded up to 16 bytes. Returns once the
// tile has been read.
__device__ void store_box(const CUtensorMap* map, int x, int y, const void* tile) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :
               : "l"(map), "r"(x), "r"(y), "r"(shared_address(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// The driver's cuTensorMapEncodeTiled, found without linking against the driver.
auto tensor_map_encoder() {
  void* function = nullptr;
  cudaDriverEntryPointQueryResult found{};
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault,
                                   &found);
#else
  cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault, &found);
#endif
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

// Sums for the four pixels of a word, in 16 bits each. They stay below 4,096, so an ordinary
// addition never carries from one half into the other.
struct Sums {
  unsigned even;  // pixels 0 and 2
  unsigned odd;   // pixels 1 and 3
};

constexpr unsigned kLowBytes = 0x00FF00FF;

__device__ Sums across(const unsigned* word) {
  const unsigned even = word[0] & kLowBytes;
  const unsigned odd = word[0] >> 8 & kLowBytes;
  const unsigned before_even = odd << 16 | word[-1] >> 24;
  const unsigned after_odd = even >> 16 | (word[1] & 0xFF) << 16;
  return {before_even + 2 * even + odd, even + 2 * odd + after_odd};
}

__device__ unsigned weigh(unsigned up, unsigned here, unsigned down) {
  return (up + 2 * here + down + 0x00080008) >> 4 & kLowBytes;
}

__device__ void blur_tile(const Tile& tile, Result& result) {
  const int top = threadIdx.y * kOwnRows;
  const int x = kRim / 4 + threadIdx.x;
  Sums up = across(&tile[top][x]);
  Sums here = across(&tile[top + 1][x]);
#pragma unroll
  for (int y = 0; y < kOwnRows; ++y) {
    const Sums down = across(&tile[top + y + 2][x]);
    result[top + y][threadIdx.x] =
        weigh(up.even, here.even, down.even) | weigh(up.odd, here.odd, down.odd) << 8;
    up = here;
    here = down;
  }
}

__global__ void blur_kernel(const __grid_constant__ CUtensorMap in,
                            const __grid_constant__ CUtensorMap out) {
  __shared__ __align__(128) Tile tile;
  __shared__ __align__(128) Result result;
  __shared__ std::uint64_t barrier;
  const int left = blockIdx.x * kWidth;
  const int top = blockIdx.y * kHeight;
  const bool is_first = threadIdx.x == 0 && threadIdx.y == 0;

  if (is_first) {
    make_barrier(&barrier);
    arrive_and_expect(&barrier, sizeof tile);
    load_box(tile, &in, left - kRim, top - 1, &barrier);
  }
  __syncthreads();
  wait_for(&barrier, 0);

  blur_tile(tile, result);

  // The barrier orders the stores for other threads. For the TMA, each writer must also fence.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (is_first) store_box(&out, left, top, result);
}

CUtensorMap describe(const std::uint8_t* image, int width, int height, int pitch,
                     cuuint32_t box_width, cuuint32_t box_height) {
  const cuuint64_t sizes[] = {cuuint64_t(width), cuuint64_t(height)};
  const cuuint64_t stride_bytes[] = {cuuint64_t(pitch)};
  const cuuint32_t box[] = {box_width, box_height};
  const cuuint32_t element_steps[] = {1, 1};
  static const auto encode = tensor_map_encoder();
  CUtensorMap map{};
  encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, const_cast<std::uint8_t*>(image), sizes,
         stride_bytes, box, element_steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
         CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

void blur(const std::uint8_t* in, std::uint8_t* out, int width, int height, int pitch,
          cudaStream_t stream) {
  if (width == 0 || height == 0) return;
  const dim3 grid((width + kWidth - 1) / kWidth, (height + kHeight - 1) / kHeight);
  const dim3 block(kWidth / 4, kHeight / kOwnRows);
  blur_kernel<<<grid, block, 0, stream>>>(
      describe(in, width, height, pitch, kRim + kWidth + kRim, kHeight + 2),
      describe(out, width, height, pitch, kWidth, kHeight));
}
