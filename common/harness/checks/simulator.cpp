#include "harness/simulator.hpp"

#include <dlfcn.h>

#define HOOK(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_DEFAULT, #function))

namespace kernelcraft {

bool is_simulated() {
  static const bool has_hooks = HOOK(kernelcraft_sim_take_report) != nullptr;
  return has_hooks;
}

SimReport take_sim_report() {
  return is_simulated() ? parse_sim_report(HOOK(kernelcraft_sim_take_report)()) : SimReport();
}

std::string simulated_failure(cudaError_t error) {
  return is_simulated() ? HOOK(kernelcraft_sim_explain_error)(error) : "";
}

void mark_unwritten(const void* data, std::size_t bytes) {
  if (is_simulated()) HOOK(kernelcraft_sim_mark_undefined)(data, bytes);
}

void mark_guard(const void* data, std::size_t bytes, const std::string& buffer) {
  if (is_simulated()) HOOK(kernelcraft_sim_mark_guard)(data, bytes, buffer.c_str());
}

void mark_contended(const void* data, std::size_t bytes) {
  if (is_simulated()) HOOK(kernelcraft_sim_mark_contended)(data, bytes);
}

void describe_buffer(const void* data, std::size_t bytes, const kernelcraft_sim_buffer& buffer) {
  if (is_simulated()) HOOK(kernelcraft_sim_describe_buffer)(data, bytes, &buffer);
}

void set_simulated_capacity(std::size_t bytes) {
  if (is_simulated()) HOOK(kernelcraft_sim_set_capacity)(bytes);
}

void set_schedule(const char* name) {
  if (is_simulated()) HOOK(kernelcraft_sim_set_schedule)(name);
}

void begin_call_in(cudaStream_t stream) {
  if (is_simulated()) HOOK(kernelcraft_sim_begin_call)(stream);
}

void end_call_in(cudaStream_t stream) {
  if (is_simulated()) HOOK(kernelcraft_sim_end_call)(stream);
}

void set_ration(const kernelcraft_sim_terms& terms) {
  if (is_simulated()) HOOK(kernelcraft_sim_ration)(&terms);
}

kernelcraft_sim_progress progress_of_call() {
  return is_simulated() ? HOOK(kernelcraft_sim_progress_of_call)() : kernelcraft_sim_progress{};
}

std::string unread_partial_results() {
  return is_simulated() ? HOOK(kernelcraft_sim_unread_results)() : "";
}

kernelcraft_sim_writes writes_to(const void* data) {
  return is_simulated() ? HOOK(kernelcraft_sim_writes_to)(data) : kernelcraft_sim_writes{};
}

kernelcraft_sim_reads reads_of(const void* data) {
  return is_simulated() ? HOOK(kernelcraft_sim_reads_of)(data) : kernelcraft_sim_reads{};
}

void present_gpu(const GpuRates& rates) {
  if (is_simulated()) HOOK(kernelcraft_sim_present_gpu)(&rates);
}

void begin_timing(std::uint64_t steps, void (*stop)(const kernelcraft_sim_time*)) {
  if (is_simulated()) HOOK(kernelcraft_sim_begin_timing)(steps, stop);
}

kernelcraft_sim_time end_timing() {
  return is_simulated() ? HOOK(kernelcraft_sim_end_timing)() : kernelcraft_sim_time{};
}

}  // namespace kernelcraft
