// bank-conflicts, tuned: 4 x 4 outputs for each thread, and a swizzle in place of padding.
//
// Even without conflicts, the plain solution spends its time reading shared memory. Here a read
// brings four elements, and each of them serves four outputs.

#include <cuda_runtime.h>

constexpr int kSize = 32;          // vectors in a group, and floats in a vector
constexpr int kQuads = kSize / 4;  // float4s in a vector
constexpr int kGroupQuads = kSize * kQuads;
constexpr int kThreads = kQuads * kQuads;

// A float4 covers four banks, so a warp is served eight lanes at a time. Those eight read the same
// quad of the keys 0, 4, 8 and so on. The XOR gives each of them four banks of its own.
__device__ unsigned place(unsigned vector, unsigned quad) {
  return vector * kQuads + (quad ^ vector / 4);
}

__device__ float add_products(float sum, float4 a, float4 b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

__global__ void dot_kernel(const float4* __restrict__ queries, const float4* __restrict__ keys,
                           float4* __restrict__ out) {
  __shared__ float4 query_tile[kGroupQuads];
  __shared__ float4 key_tile[kGroupQuads];

  const int base = blockIdx.x * kGroupQuads;
#pragma unroll
  for (int done = 0; done < kGroupQuads; done += kThreads) {
    const unsigned i = done + threadIdx.x;
    query_tile[place(i / kQuads, i % kQuads)] = queries[base + i];
    key_tile[place(i / kQuads, i % kQuads)] = keys[base + i];
  }
  __syncthreads();

  const int first_key = threadIdx.x % kQuads * 4;
  const int first_query = threadIdx.x / kQuads * 4;
  float sums[4][4] = {};
#pragma unroll
  for (int quad = 0; quad < kQuads; ++quad) {
    float4 key[4];
    for (int k = 0; k < 4; ++k) key[k] = key_tile[place(first_key + k, quad)];
    for (int q = 0; q < 4; ++q) {
      const float4 query = query_tile[place(first_query + q, quad)];
      for (int k = 0; k < 4; ++k) sums[q][k] = add_products(sums[q][k], query, key[k]);
    }
  }
  for (int q = 0; q < 4; ++q) {
    out[base + (first_query + q) * kQuads + first_key / 4] =
        make_float4(sums[q][0], sums[q][1], sums[q][2], sums[q][3]);
  }
}

void dot_products(const float* queries, const float* keys, float* out, int groups,
                  cudaStream_t stream) {
  if (groups == 0) return;
  dot_kernel<<<groups, kThreads, 0, stream>>>(reinterpret_cast<const float4*>(queries),
                                              reinterpret_cast<const float4*>(keys),
                                              reinterpret_cast<float4*>(out));
}
