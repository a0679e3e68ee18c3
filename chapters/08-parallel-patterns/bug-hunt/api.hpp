#pragma once

#include <cuda_runtime_api.h>

// Sets sums[i] = values[i] + ... + values[i + window - 1] for each of the n - window + 1 places of
// the window. Both arrays are in host memory. Returns the first error that CUDA reports, or
// cudaSuccess.
cudaError_t moving_sums(const int* values, int n, int window, int* sums);
