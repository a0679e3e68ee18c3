#pragma once

// The keys of a model's file. nvcc warns of pointers to members, so no .cu file includes this.

#include <array>

#include "model/gpu_rates.hpp"

namespace kernelcraft {

struct RateField {
  const char* name;
  double GpuRates::* value;
};
inline constexpr std::array kRateFields{
    RateField{"capability", &GpuRates::capability},
    RateField{"multiprocessors", &GpuRates::multiprocessors},
    RateField{"threads_per_sm", &GpuRates::threads_per_sm},
    RateField{"blocks_per_sm", &GpuRates::blocks_per_sm},
    RateField{"shared_bytes_per_sm", &GpuRates::shared_bytes_per_sm},
    RateField{"l2_bytes", &GpuRates::l2_bytes},
    RateField{"cycles_per_ns", &GpuRates::cycles_per_ns},
    RateField{"float_lanes_per_cycle", &GpuRates::float_lanes},
    RateField{"integer_lanes_per_cycle", &GpuRates::integer_lanes},
    RateField{"multiply_lanes_per_cycle", &GpuRates::multiply_lanes},
    RateField{"double_lanes_per_cycle", &GpuRates::double_lanes},
    RateField{"special_lanes_per_cycle", &GpuRates::special_lanes},
    RateField{"texture_lanes_per_cycle", &GpuRates::texture_lanes},
    RateField{"mma_multiply_adds_per_cycle", &GpuRates::tensor_multiply_adds},
    RateField{"wgmma_multiply_adds_per_cycle", &GpuRates::warpgroup_multiply_adds},
    RateField{"wavefronts_per_cycle", &GpuRates::wavefronts},
    RateField{"l1_lines_per_cycle", &GpuRates::l1_lines},
    RateField{"port_bytes_per_cycle", &GpuRates::port_bytes},
    RateField{"arithmetic_latency_cycles", &GpuRates::arithmetic_latency},
    RateField{"shared_latency_cycles", &GpuRates::shared_latency},
    RateField{"l1_latency_cycles", &GpuRates::l1_latency},
    RateField{"l2_latency_cycles", &GpuRates::l2_latency},
    RateField{"memory_latency_cycles", &GpuRates::memory_latency},
    RateField{"barrier_latency_cycles", &GpuRates::barrier_latency},
    RateField{"block_turnaround_cycles", &GpuRates::block_turnaround},
    RateField{"memory_bytes_per_ns", &GpuRates::memory_bytes},
    RateField{"l2_bytes_per_ns", &GpuRates::l2_cache_bytes},
    RateField{"scattered_loads_per_ns", &GpuRates::scattered_loads},
    RateField{"scattered_stores_per_ns", &GpuRates::scattered_stores},
    RateField{"scattered_atomics_per_ns", &GpuRates::scattered_atomics},
    RateField{"atomics_on_one_kib_per_ns", &GpuRates::atomics_on_one_kib},
    RateField{"atomics_on_one_word_per_ns", &GpuRates::atomics_on_one_word},
    RateField{"block_starts_per_ns", &GpuRates::block_starts},
    RateField{"first_launch_ns", &GpuRates::first_launch},
    RateField{"host_launch_ns", &GpuRates::host_launch},
    RateField{"stream_gap_ns", &GpuRates::stream_gap},
    RateField{"graph_gap_ns", &GpuRates::graph_gap},
    RateField{"host_wait_ns", &GpuRates::host_wait},
    RateField{"allocation_ns", &GpuRates::allocation},
};

}  // namespace kernelcraft
