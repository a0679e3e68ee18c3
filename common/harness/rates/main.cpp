// Measures this machine's GPU, and prints its model.
//
// On the simulator it takes a model's file, and measures the GPU that the file describes by the
// simulator's estimates. That should give the same model back, which is how both are tested.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/rates/bench.hpp"
#include "harness/simulator.hpp"
#include "harness/timing/disturbance.hpp"
#include "harness/timing/sampling.hpp"
#include "harness/timing/stopwatch.hpp"
#include "model/estimate.hpp"

namespace kernelcraft {
namespace {

double measured_ns(const Bench::Work& work) {
  constexpr int kSamples = 7;
  static Stopwatch& stopwatch = *new Stopwatch;
  std::vector<double> times(kSamples);
  for (double& ms : times) ms = stopwatch.time(work);
  require_cuda(cudaGetLastError(), "run a microbenchmark");
  return 1e6 * summarize(times).ms;
}

double estimated_ns(const Bench::Work& work) {
  begin_timing(2'000'000, [](const kernelcraft_sim_time* time) {
    fmt::print("A microbenchmark has no estimate, because {}.\n", time->why_partial);
    std::exit(2);
  });
  work();
  const kernelcraft_sim_time time = end_timing();
  require_cuda(cudaDeviceSynchronize(), "run a microbenchmark");
  require_cuda(cudaGetLastError(), "run a microbenchmark");
  return time.ns;
}

GpuRates properties() {
  const auto attribute = [](cudaDeviceAttr which) {
    int value = 0;
    require_cuda(cudaDeviceGetAttribute(&value, which, 0), "describe itself");
    return static_cast<double>(value);
  };
  return {.capability = static_cast<double>(gpu().capability),
          .multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .threads_per_sm = attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
          .blocks_per_sm = attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
          .shared_bytes_per_sm = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          .l2_bytes = attribute(cudaDevAttrL2CacheSize)};
}

void require_quiet_gpu() {
  if (is_simulated() || !is_disturbed({{}, {kernels::share_of_time_lost()}})) return;
  throw CourseError("Another program is using the GPU, so its rates cannot be measured now.");
}

GpuModel measure_model(const std::optional<GpuModel>& pretended) {
  if (pretended.has_value() != is_simulated())
    throw CourseError("On the simulator, and only there, name the file of a model.");
  if (pretended) present_gpu(pretended->rates);
  if (why_no_gpu()) throw CourseError(fmt::format("There is no GPU: {}.", *why_no_gpu()));
  Bench bench{pretended ? estimated_ns : measured_ns, gpu().stream, properties()};
  // The simulator's clock only counts how often it is read.
  if (pretended) bench.rates.cycles_per_ns = pretended->rates.cycles_per_ns;
  if (!pretended) measure_clock(bench);
  for (const auto measure : {measure_arithmetic, measure_warpgroups, measure_storage_of_sm,
                             measure_global_memory, measure_launches}) {
    require_quiet_gpu();
    measure(bench);
  }
  require_quiet_gpu();
  return {gpu().name, bench.rates};
}

}  // namespace
}  // namespace kernelcraft

int main(int argc, char** argv) try {
  using namespace kernelcraft;
  std::optional<GpuModel> pretended;
  if (argc > 1) pretended = parse_gpu_model(read_file(argv[1]));
  std::fputs(gpu_model_json(measure_model(pretended)).c_str(), stdout);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
