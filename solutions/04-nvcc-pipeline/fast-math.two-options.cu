// fast-math: the baseline, with approximate divisions and square roots.

// nvcc: --prec-div=false --prec-sqrt=false

#include <cuda_runtime.h>

constexpr int kThreads = 256;

__global__ void potential_kernel(const Probe* probes, int n, const Charge* charges, int m,
                                 float* out) {
  __shared__ Charge staged[kMostCharges];
  for (int j = threadIdx.x; j < m; j += kThreads) staged[j] = charges[j];
  __syncthreads();

  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;

  const Probe probe = probes[i];
  float sum = 0;
  for (int j = 0; j < m; ++j) {
    const Charge charge = staged[j];
    const float dx = probe.x - charge.x;
    const float dy = probe.y - charge.y;
    const float dz = probe.z - charge.z;
    sum += charge.amount / sqrtf(kSoftening + dx * dx + dy * dy + dz * dz);
  }
  out[i] = sum * cosf(kOmega * probe.time);
}

void potential(const Probe* probes, int n, const Charge* charges, int m, float* out,
               cudaStream_t stream) {
  if (n == 0) return;
  potential_kernel<<<(n + kThreads - 1) / kThreads, kThreads, 0, stream>>>(probes, n, charges, m,
                                                                           out);
}
