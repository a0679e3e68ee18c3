#pragma once

// What the estimate of a time knows about a GPU. Each figure comes from the device's properties or
// from one microbenchmark in harness/rates, and none from an exercise.

namespace kernelcraft {

struct GpuRates {
  double capability = 0;  // 90 for 9.0
  double multiprocessors = 0;
  double threads_per_sm = 0;
  double blocks_per_sm = 0;
  double shared_bytes_per_sm = 0;
  double l2_bytes = 0;
  double cycles_per_ns = 0;

  // For one SM in one cycle.
  double float_lanes = 0;
  double integer_lanes = 0;  // logic, shifts, comparisons, minimum and maximum
  double multiply_lanes = 0;
  double double_lanes = 0;
  double special_lanes = 0;
  double texture_lanes = 0;
  double tensor_multiply_adds = 0;     // of 16-bit floats, by mma
  double warpgroup_multiply_adds = 0;  // likewise by wgmma, or by mma where there is none
  double wavefronts = 0;               // of shared memory and the L1 cache
  double l1_lines = 0;                 // that the L1 cache can look up
  double port_bytes = 0;               // from the L2 cache

  // In cycles.
  double arithmetic_latency = 0;
  double shared_latency = 0;
  double l1_latency = 0;
  double l2_latency = 0;
  double memory_latency = 0;
  double barrier_latency = 0;
  double block_turnaround = 0;  // from the end of a block to the start of the next in its place

  // For the whole GPU in one nanosecond.
  double memory_bytes = 0;
  double l2_cache_bytes = 0;
  double scattered_loads = 0;  // of one word each, from the L2 cache
  double scattered_stores = 0;
  double scattered_atomics = 0;
  double atomics_on_one_kib = 0;  // in sectors
  double atomics_on_one_word = 0;
  double block_starts = 0;

  // In nanoseconds.
  double first_launch = 0;  // what the stopwatch shows for an empty kernel
  double host_launch = 0;   // what each further one takes the host
  double stream_gap = 0;    // between queued kernels
  double graph_gap = 0;
  double host_wait = 0;   // what waiting for the device adds between two kernels
  double allocation = 0;  // cudaMalloc and cudaFree of 1 MiB
};

}  // namespace kernelcraft
