// One kernel finds each row's maximum and sum, and a second scales the elements, whatever their
// row.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cstddef>

constexpr int kThreads = 256;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <int kWidth>
struct alignas(2 * kWidth) Pack {
  __nv_bfloat16 at[kWidth];
};

struct Summary {
  float max;
  float sum;
};

// A block of one warp for each row.
template <int kWidth>
__global__ void summary_kernel(const Pack<kWidth>* x, Summary* summaries, int packs) {
  float top = -FLT_MAX;
  float sum = 0;
  for (int i = threadIdx.x; i < packs; i += 32) {
    const Pack<kWidth> scores = x[std::size_t{blockIdx.x} * packs + i];
    const float before = top;
    for (const float score : scores.at) top = fmaxf(top, score);
    sum *= __expf(before - top);
    for (const float score : scores.at) sum += __expf(score - top);
  }
  float row_top = top;
  for (int distance = 16; distance > 0; distance /= 2) {
    row_top = fmaxf(row_top, __shfl_xor_sync(kAllLanes, row_top, distance));
  }
  sum *= __expf(top - row_top);
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(kAllLanes, sum, distance);
  }
  if (threadIdx.x == 0) summaries[blockIdx.x] = {row_top, sum};
}

template <int kWidth>
__global__ void scale_kernel(const Pack<kWidth>* x, const Summary* summaries, Pack<kWidth>* y,
                             int packs, std::size_t total) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= total) return;
  const Summary row = summaries[i / packs];
  const float scale = row.sum > 0 ? 1 / row.sum : 0;
  Pack<kWidth> pack = x[i];
  for (__nv_bfloat16& element : pack.at) {
    element = __float2bfloat16(__expf(__bfloat162float(element) - row.max) * scale);
  }
  y[i] = pack;
}

template <int kWidth>
void launch(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int packs, cudaStream_t stream) {
  const auto* in = reinterpret_cast<const Pack<kWidth>*>(x);
  auto* out = reinterpret_cast<Pack<kWidth>*>(y);
  const std::size_t total = static_cast<std::size_t>(rows) * packs;
  const auto blocks = static_cast<unsigned>((total + kThreads - 1) / kThreads);
  Summary* summaries = nullptr;
  cudaMallocAsync(&summaries, rows * sizeof(Summary), stream);
  summary_kernel<<<rows, 32, 0, stream>>>(in, summaries, packs);
  scale_kernel<<<blocks, kThreads, 0, stream>>>(in, summaries, out, packs, total);
  cudaFreeAsync(summaries, stream);
}

void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0 || cols == 0) return;
  if (cols % 8 == 0) {
    launch<8>(x, y, rows, cols / 8, stream);
  } else {
    launch<1>(x, y, rows, cols, stream);
  }
}
