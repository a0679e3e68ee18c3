#pragma once

// The harness's side of the simulator. Under the real CUDA runtime, these do nothing.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>

#include "model/gpu_rates.hpp"
#include "model/sim_report.hpp"
#include "sim/control.h"

namespace kernelcraft {

inline constexpr const char* kNoTimeOnSimulator =
    "The simulator measures no time. That needs a GPU.";

inline constexpr const char* kUsualSchedule = "seeded";

// Whether the CUDA runtime of this process is the simulator.
bool is_simulated();

// What has happened since the last call.
SimReport take_sim_report();

// The call of the answer that failed last with this error, and why. Empty if that is not known.
std::string simulated_failure(cudaError_t error);

void mark_unwritten(const void* data, std::size_t bytes);
void mark_guard(const void* data, std::size_t bytes, const std::string& buffer);

// For Problem::call, before the answer is called: other threads of the host may update these
// managed or pinned bytes atomically at any time, so the answer must do likewise.
void mark_contended(const void* data, std::size_t bytes);

// For Problem::verify_sample: what the call has written to a buffer, and read from an input.
kernelcraft_sim_writes writes_to(const void* data);
kernelcraft_sim_reads reads_of(const void* data);

// The rest is for the harness itself. sim/control.h describes each.
void describe_buffer(const void* data, std::size_t bytes, const kernelcraft_sim_buffer& buffer);
void set_simulated_capacity(std::size_t bytes);
void set_schedule(const char* name);
void begin_call_in(cudaStream_t stream);
void end_call_in(cudaStream_t stream);
void set_ration(const kernelcraft_sim_terms& terms);
kernelcraft_sim_progress progress_of_call();
std::string unread_partial_results();
void present_gpu(const GpuRates& rates);
void begin_timing(std::uint64_t steps, void (*stop)(const kernelcraft_sim_time*));
kernelcraft_sim_time end_timing();

}  // namespace kernelcraft
