// flash-attention, tuned: on Hopper the products are wgmma's, and the softmax of one tile runs
// while the tensor cores add up the values of the tile before. Other GPUs run the same steps with
// mma.sync.
//
// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// nvcc: -gencode arch=compute_80,code=[sm_80,compute_80] -lineinfo

#include <cmath>
#include <cstdint>

#include "../support/mma_intrinsics.cuh"

// What there is to tune.
constexpr int kThreads = 256;     // one warpgroup or two
constexpr int kHopperKeys = 128;  // of a tile: 64 or 128

constexpr int kQueries = kThreads / 32 * 16;  // of a block
constexpr int kSide = 64;                     // of a panel, whose rows the swizzle spans
constexpr unsigned kAllLanes = 0xFFFFFFFF;

using Panel = Bf16[kSide][kSide];
using Operand = unsigned[4];  // 16 x 16 elements of a warp
using Sums = float[8][4];     // 16 x 64 of them

__device__ int swizzled(int row, int chunk) { return (chunk ^ row % 8) * kChunk; }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr int kKeys = kHopperKeys;

#define FOUR_SUMS(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])

// Starts to add the product of `a` and 16 of a panel's depth to the sums. That depth runs along the
// rows of keys, and down the columns of values. Unless it `adds`, the product replaces the sums.
template <bool kIsValues>
__device__ void start_product(Sums& sums, const Operand& a, const Panel& panel, int depth,
                              bool adds) {
  constexpr std::uint64_t kEightRows = sizeof(Bf16[8][kSide]) / 16;
  constexpr std::uint64_t kSwizzle128 = 1;
  const unsigned start =
      (shared_address(panel) & 0x3FFFF) / 16 + depth * (kIsValues ? kSide : 1) / 8;
  asm volatile(
      "{ .reg .pred adds; setp.ne.u32 adds, %37, 0;"
      " wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
      " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
      " {%32, %33, %34, %35}, %36, adds, 1, 1, %38; }"
      : FOUR_SUMS(0), FOUR_SUMS(1), FOUR_SUMS(2), FOUR_SUMS(3), FOUR_SUMS(4), FOUR_SUMS(5),
        FOUR_SUMS(6), FOUR_SUMS(7)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]),
        "l"(start | kEightRows << 32 | kSwizzle128 << 62), "r"(unsigned{adds}), "n"(int{kIsValues})
      : "memory");
}

// The compiler believes that a product is over at once. This keeps it from moving what uses or
// computes the sums across a wait or a fence.
template <int kCount>
__device__ void pin(Sums (&all)[kCount]) {
#pragma unroll
  for (Sums& sums : all) {
    asm volatile("" : FOUR_SUMS(0), FOUR_SUMS(1), FOUR_SUMS(2), FOUR_SUMS(3));
    asm volatile("" : FOUR_SUMS(4), FOUR_SUMS(5), FOUR_SUMS(6), FOUR_SUMS(7));
  }
}

__device__ void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int kPending>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

#else

constexpr int kKeys = kSide;

// Here a product is over when the call returns, and there is nothing to wait for.
template <bool kIsValues>
__device__ void start_product(Sums& sums, const Operand& a, const Panel& panel, int depth,
                              bool adds) {
  const int lane = threadIdx.x % 32;
  const int y = kIsValues ? lane % 16 : lane / 16 * 8 + lane % 8;
  const int half = kIsValues ? lane / 16 : lane / 8 % 2;
  if (!adds) {
    for (float* four : sums) four[0] = four[1] = four[2] = four[3] = 0;
  }
#pragma unroll
  for (const int j : {0, 2, 4, 6}) {
    Operand b;
    if constexpr (kIsValues) {
      load_matrices_transposed(b, &panel[depth + y][swizzled(y, j + half)]);
    } else {
      load_matrices(b, &panel[8 * j + y][swizzled(y, depth / kChunk + half)]);
    }
    multiply_add(sums[j], a, b[0], b[1]);
    multiply_add(sums[j + 1], a, b[2], b[3]);
  }
}

template <int kCount>
__device__ void pin(Sums (&)[kCount]) {}
__device__ void begin_products() {}
__device__ void commit_products() {}
template <int kPending>
__device__ void wait_for_products() {}

#endif

struct Sizes {
  int tokens, past, heads, kv_heads, capacity;
};

// Unlike exp2f, it spends no instructions on results below 2^-126.
__device__ float fast_exp2(float power) {
  float result = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(power));
  return result;
}

template <int kDim>
struct Tile {
  Panel panels[kKeys / kSide][kDim / kSide];

  __device__ void fetch(const Bf16* cache, int first, int length) {
    constexpr int kChunksPerRow = kDim / kChunk;
    const int y = threadIdx.x / kChunksPerRow;
    const int chunk = threadIdx.x % kChunksPerRow;
    const Bf16* from = &cache[(first + y) * kDim + chunk * kChunk];
#pragma unroll
    for (int done = 0; done < kKeys; done += kThreads / kChunksPerRow) {
      Bf16* to = &panels[done / kSide][chunk / 8][done % kSide + y][swizzled(y, chunk % 8)];
      copy_chunk(to, from + done * kDim, done < length - first - y);
    }
  }
};

// A warp's 16 rows, laid out as in the plain solution.
template <int kDim>
struct Rows {
  Operand queries[kDim / 16];
  Operand weights[kKeys / 16];
  Sums scores[kKeys / kSide] = {};
  Sums results[kDim / kSide] = {};
  float largest[2] = {-INFINITY, -INFINITY};  // already scaled
  float totals[2] = {};
  float fades[2];

  // This lane's i-th score or result in its upper or lower row.
  __device__ static float& element(Sums* all, int half, int i) {
    return all[i / 16][i / 2 % 8][2 * half + i % 2];
  }

  __device__ void start_scores(const Tile<kDim>& keys) {
    begin_products();
#pragma unroll
    for (int d = 0; d < kDim; d += 16) {
#pragma unroll
      for (int i = 0; i < kKeys / kSide; ++i) {
        start_product<false>(scores[i], queries[d / 16], keys.panels[i][d / kSide], d % kSide,
                             d != 0);
      }
    }
    commit_products();
  }

  __device__ void start_values(const Tile<kDim>& values) {
    begin_products();
#pragma unroll
    for (int y = 0; y < kKeys; y += 16) {
#pragma unroll
      for (int i = 0; i < kDim / kSide; ++i) {
        start_product<true>(results[i], weights[y / 16], values.panels[y / kSide][i], y % kSide,
                            true);
      }
    }
    commit_products();
  }

  // The half of the softmax that leaves `weights` and `results` alone, which a product may be
  // using.
  __device__ void exponentiate(int upper_last_visible, bool is_on_diagonal) {
    constexpr float kScale = M_LOG2E / (kDim == 64 ? 8 : 8 * M_SQRT2);
    pin(scores);
    if (is_on_diagonal) {
      const int last = upper_last_visible - threadIdx.x % 4 * 2;
#pragma unroll
      for (int i = 0; i < kKeys / 4; ++i) {
        if (i / 2 * 8 + i % 2 > last) element(scores, 0, i) = -INFINITY;
        if (i / 2 * 8 + i % 2 > last + 8) element(scores, 1, i) = -INFINITY;
      }
    }
#pragma unroll
    for (const int half : {0, 1}) {
      float top = element(scores, half, 0);
#pragma unroll
      for (int i = 1; i < kKeys / 4; ++i) top = fmaxf(top, element(scores, half, i));
      top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 1));
      top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 2));
      top = fmaxf(top * kScale, largest[half]);
      fades[half] = fast_exp2(largest[half] - top);
      largest[half] = top;
      totals[half] *= fades[half];
#pragma unroll
      for (int i = 0; i < kKeys / 4; ++i) {
        float& score = element(scores, half, i);
        score = fast_exp2(fmaf(score, kScale, -top));
        totals[half] += score;
      }
    }
    pin(scores);
  }

  // The other half.
  __device__ void fade_and_round() {
    pin(results);
#pragma unroll
    for (const int half : {0, 1}) {
#pragma unroll
      for (int i = 0; i < kDim / 4; ++i) element(results, half, i) *= fades[half];
#pragma unroll
      for (int j = 0; j < kKeys / 8; ++j) {
        weights[j / 2][j % 2 * 2 + half] =
            round_pair(element(scores, half, 2 * j), element(scores, half, 2 * j + 1));
      }
    }
    pin(results);
  }
};

__device__ void wait_for_tiles() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <int kDim>
__global__ void __launch_bounds__(kThreads, 1)
    attention_kernel(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, Sizes size) {
  extern __shared__ __align__(1024) unsigned char bytes[];  // where the swizzle's pattern starts
  auto* key_ring = reinterpret_cast<Tile<kDim>*>(bytes);
  Tile<kDim>* value_ring = key_ring + 2;
  const int kv_head = blockIdx.y / (size.heads / size.kv_heads);
  const int cache = (blockIdx.z * size.kv_heads + kv_head) * size.capacity * kDim;
  // The blocks with the most keys start first, so that the launch ends with short ones.
  const int top = (gridDim.x - 1 - blockIdx.x) * kQueries;
  const int length = size.past + min(top + kQueries, size.tokens);
  const int upper_token = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const auto start_of = [&](int token) {
    const int row = (blockIdx.z * size.tokens + token) * size.heads + blockIdx.y;
    return row * kDim + threadIdx.x % 4 * 2;
  };

  key_ring[0].fetch(keys + cache, 0, length);
  Rows<kDim> rows;
#pragma unroll
  for (const int half : {0, 1}) {
    const Bf16* query = &q[start_of(min(upper_token + 8 * half, size.tokens - 1))];
#pragma unroll
    for (int j = 0; j < kDim / 8; ++j) {
      rows.queries[j / 2][j % 2 * 2 + half] = *reinterpret_cast<const unsigned*>(&query[8 * j]);
    }
  }

  // The values lag one tile behind the keys.
  const auto start_tile = [&](int tile) {
    wait_for_tiles();
    rows.start_scores(key_ring[tile % 2]);
    key_ring[(tile + 1) % 2].fetch(keys + cache, (tile + 1) * kKeys, length);
    value_ring[tile % 2].fetch(values + cache, tile * kKeys, length);
  };
  const auto exponentiate = [&](int tile) {
    const int offset = size.past - tile * kKeys;
    rows.exponentiate(offset + upper_token, offset + top < kKeys - 1);
  };

  start_tile(0);
  wait_for_products<0>();
  exponentiate(0);
  const int tiles = (length + kKeys - 1) / kKeys;
  for (int tile = 1; tile < tiles; ++tile) {
    // At the end of the loop's body, ptxas would move this wait ahead of the exponentials.
    wait_for_products<0>();
    rows.fade_and_round();
    start_tile(tile);
    rows.start_values(value_ring[(tile - 1) % 2]);
    wait_for_products<1>();
    exponentiate(tile);
  }
  wait_for_products<0>();
  rows.fade_and_round();
  wait_for_tiles();
  rows.start_values(value_ring[(tiles - 1) % 2]);
  wait_for_products<0>();
  pin(rows.results);

#pragma unroll
  for (const int half : {0, 1}) {
    float total = rows.totals[half];
    total += __shfl_xor_sync(kAllLanes, total, 1);
    total += __shfl_xor_sync(kAllLanes, total, 2);
    const float share = __fdividef(1, total);
    const int token = upper_token + 8 * half;
#pragma unroll
    for (int j = 0; j < kDim / 8; ++j) {
      const float* sums = &rows.element(rows.results, half, 2 * j);
      const unsigned pair = round_pair(sums[0] * share, sums[1] * share);
      if (token < size.tokens) *reinterpret_cast<unsigned*>(&out[start_of(token) + 8 * j]) = pair;
    }
  }
}

void flash_attention(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, int batch,
                     int tokens, int past, int heads, int kv_heads, int head_dim, int capacity,
                     cudaStream_t stream) {
  const auto kernel = head_dim == 64 ? attention_kernel<64> : attention_kernel<128>;
  cudaFuncAttributes image{};  // tells which of the two targets this GPU runs
  cudaFuncGetAttributes(&image, kernel);
  const int bytes = 4 * (image.ptxVersion == 90 ? kHopperKeys : kSide) * head_dim * sizeof(Bf16);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const dim3 grid((tokens + kQueries - 1) / kQueries, heads, batch);
  const Sizes size{tokens, past, heads, kv_heads, capacity};
  kernel<<<grid, kThreads, bytes, stream>>>(q, keys, values, out, size);
}
