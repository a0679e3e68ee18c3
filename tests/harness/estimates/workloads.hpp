#pragma once

// Work whose time on a given GPU can be worked out by hand. All of it goes to the default stream,
// unless it takes one.

#include <cuda_runtime_api.h>

namespace kernelcraft::workloads {

inline constexpr int kThreads = 256;

void copy(const float4* from, float4* to, int count, cudaStream_t stream = nullptr);
// Each thread makes 64 multiply-adds in a round. Those of the first block make their own number.
void multiply_add(float* out, int blocks, int rounds, int rounds_of_first_block,
                  cudaStream_t stream = nullptr);
// Each thread makes 16 loads in a round, `stride` words from its neighbour's.
void read_shared(float* out, int blocks, int rounds, int stride);
void sleep_in_one_block(unsigned nanoseconds);
void add_to_one_word(float* sum, int blocks);
void increment_with_one_block(float* values, int count, int threads);
void write_indices(int* indices, int count);
void gather(const int* indices, const float* values, float* out, int count);
void work_off_queue(int* next, float* out, int count);

}  // namespace kernelcraft::workloads
