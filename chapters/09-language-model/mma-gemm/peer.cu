#include <cublas_v2.h>

#include <cstddef>

// What a framework does: cuBLAS writes both products as BF16, and a kernel combines them.

struct alignas(16) Chunk {
  __nv_bfloat16 elements[8];
};

__global__ void activate(Chunk* gates, const Chunk* ups, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  Chunk chunk = gates[i];
  const Chunk factors = ups[i];
  for (int e = 0; e < 8; ++e) {
    const float gate = chunk.elements[e];
    chunk.elements[e] = __fdividef(gate, 1 + __expf(-gate)) * float{factors.elements[e]};
  }
  gates[i] = chunk;
}

void swiglu(const __nv_bfloat16* x, const __nv_bfloat16* gate, const __nv_bfloat16* up,
            __nv_bfloat16* out, int m, int n, int k, cudaStream_t stream) {
  // Both are kept from call to call, so that making them is not timed.
  static cublasHandle_t handle = nullptr;
  static Chunk* ups = nullptr;
  static int room = 0;
  if (handle == nullptr) {
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  }
  const int chunks = m * n / 8;
  if (chunks == 0) return;
  if (chunks > room) {
    cudaFree(ups);
    cudaMalloc(&ups, chunks * sizeof(Chunk));
    room = chunks;
  }
  const auto multiply = [&](const __nv_bfloat16* weights, void* product) {
    const float one = 1;
    const float zero = 0;
    cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, weights, CUDA_R_16BF, k, x,
                 CUDA_R_16BF, k, &zero, product, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
  };
  multiply(gate, out);
  multiply(up, ups);
  activate<<<(chunks + 255) / 256, 256, 0, stream>>>(reinterpret_cast<Chunk*>(out), ups, chunks);
}
