#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// Writes the n keys of `in` to `out` in ascending order. `scratch` is 6 * n + 65536 bytes of device
// memory that hold garbage.
void radix_sort(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                cudaStream_t stream);
