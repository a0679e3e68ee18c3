#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// Copies the elements of `in` that are above `threshold` to the start of `out`, in their order, and
// sets *count to their number. `scratch` is n / 8 + 4096 bytes of device memory that hold garbage.
void keep_above(const int* in, std::size_t n, int threshold, int* out, unsigned* count,
                void* scratch, cudaStream_t stream);
