// A single warp for each row. Two histograms of bytes find the top_k-th logit, ballots gather the
// tokens in the order of their indices, and the weights are normalised and added from the smallest.
// may be too slow

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

constexpr int kMost = 1024;
constexpr unsigned kAll = 0xFFFFFFFF;

// The lower, the more likely.
__device__ int order_of(__nv_bfloat16 logit) {
  const int bits = __bfloat16_as_ushort(logit);
  return bits >= 0x8000 ? bits : 0x8000 - bits;
}

__global__ void sample_kernel(const __nv_bfloat16* logits, const float* uniform, int* tokens, int n,
                              float coldness, int k, float p) {
  __shared__ int bins[256];
  __shared__ int kept[kMost];
  __shared__ int orders[kMost];
  __shared__ int ranked[kMost];
  __shared__ float rest[kMost + 1];
  const __nv_bfloat16* row = logits + std::size_t{blockIdx.x} * n;
  const int lane = threadIdx.x;

  int border = 0;
  int ties = k;  // still wanted from the border's bin
  for (int shift = 8; shift >= 0; shift -= 8) {
    for (int b = lane; b < 256; b += 32) bins[b] = 0;
    __syncwarp();
    for (int i = lane; i < n; i += 32) {
      const int order = order_of(row[i]) >> shift;
      if (order / 256 == border) atomicAdd(&bins[order % 256], 1);
    }
    __syncwarp();
    int digit = 0;
    while (bins[digit] < ties) ties -= bins[digit++];
    border = border * 256 + digit;
    __syncwarp();
  }

  const unsigned before = (1U << lane) - 1;
  for (int first = 0, count = 0; count < k; first += 32) {
    const int order = first + lane < n ? order_of(row[first + lane]) : border + 1;
    const unsigned tied = __ballot_sync(kAll, order == border);
    const bool is_kept = order < border || (order == border && __popc(tied & before) < ties);
    const unsigned all_kept = __ballot_sync(kAll, is_kept);
    if (is_kept) {
      kept[count + __popc(all_kept & before)] = first + lane;
      orders[count + __popc(all_kept & before)] = order;
    }
    ties -= __popc(tied);
    count += __popc(all_kept);
  }
  __syncwarp();
  for (int c = lane; c < k; c += 32) {
    int rank = 0;
    for (int i = 0; i < k; ++i) rank += orders[i] < orders[c] + (i < c ? 1 : 0) ? 1 : 0;
    ranked[rank] = kept[c];
  }
  __syncwarp();
  if (lane != 0) return;

  // rest[r] is the weight of rank r and all after it.
  const float top = float(row[ranked[0]]) * coldness;
  rest[k] = 0;
  for (int r = k - 1; r >= 0; --r) {
    rest[r] = rest[r + 1] + expf(float(row[ranked[r]]) * coldness - top);
  }
  int length = 1;
  while (rest[length] / rest[0] > 1 - p) ++length;
  const float goal = uniform[blockIdx.x] * (1 - rest[length] / rest[0]);
  int rank = 0;
  while (rank + 1 < length && 1 - rest[rank + 1] / rest[0] <= goal) ++rank;
  tokens[blockIdx.x] = ranked[rank];
}

void sample_token(const __nv_bfloat16* logits, const float* uniform, int* tokens, int batch,
                  int vocabulary, float temperature, int top_k, float top_p, cudaStream_t stream) {
  if (batch == 0) return;
  const bool is_greedy = temperature == 0;
  sample_kernel<<<batch, 32, 0, stream>>>(logits, uniform, tokens, vocabulary,
                                          is_greedy ? 1 : 1 / temperature,
                                          is_greedy ? 1 : std::min(top_k, vocabulary), top_p);
}
