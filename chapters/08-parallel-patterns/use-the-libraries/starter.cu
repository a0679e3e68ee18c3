// use-the-libraries: rank items by how well they match a query. This is right, and all by hand.

#include <cuda_runtime.h>

constexpr int kThreads = 256;

// TODO: delete both kernels. Let cuBLAS compute the scores, Thrust number the items, and CUB sort
// them, all in `stream` and with memory from cudaMallocAsync. Give each step an NVTX range. (About
// 35 lines.)

// A warp for each item.
__global__ void score_kernel(const float* items, const float* query, int n, int dims, int* ids,
                             float* scores) {
  const int item = (blockIdx.x * kThreads + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (item >= n) return;
  float sum = 0;
  for (int i = lane; i < dims; i += 32) sum += items[item * dims + i] * query[i];
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(0xFFFFFFFF, sum, half);
  if (lane == 0) {
    scores[item] = sum;
    ids[item] = item;
  }
}

// One step of a bitonic sort: places whose numbers differ by `flip` put the better item first.
__global__ void exchange_kernel(int* ids, float* scores, int n, int flip) {
  const int a = blockIdx.x * kThreads + threadIdx.x;
  const int b = a ^ flip;
  if (b < a || b >= n) return;
  const float score_a = scores[a];
  const float score_b = scores[b];
  const int id_a = ids[a];
  const int id_b = ids[b];
  if (score_a > score_b || (score_a == score_b && id_a < id_b)) return;
  scores[a] = score_b;
  scores[b] = score_a;
  ids[a] = id_b;
  ids[b] = id_a;
}

void rank_items(const float* items, const float* query, int n, int dims, int* ids, float* scores,
                cudaStream_t stream) {
  if (n == 0) return;

  const int blocks = (n + kThreads - 1) / kThreads;
  score_kernel<<<32 * blocks, kThreads, 0, stream>>>(items, query, n, dims, ids, scores);

  // Sorted runs of this length are merged in pairs: first mirrored, and then at halving distances.
  for (int run = 1; run < n; run *= 2) {
    exchange_kernel<<<blocks, kThreads, 0, stream>>>(ids, scores, n, 2 * run - 1);
    for (int distance = run / 2; distance > 0; distance /= 2) {
      exchange_kernel<<<blocks, kThreads, 0, stream>>>(ids, scores, n, distance);
    }
  }
}
