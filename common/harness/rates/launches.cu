// What it takes to start blocks and kernels, to wait for them, and to allocate.

#include <algorithm>
#include <map>

#include "harness/allocation.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/rates/bench.hpp"

namespace kernelcraft {
namespace {

constexpr int kLaunches = 100;

__global__ void do_nothing() {}

void launch_nothing(const Bench& bench, int launches) {
  for (int i = 0; i < launches; ++i) do_nothing<<<1, 32, 0, bench.stream>>>();
}

double block_turnaround(const Bench& bench) {
  // With more than half of the shared memory, a block has its SM to itself.
  const int bytes = static_cast<int>(bench.rates.shared_bytes_per_sm * 0.6);
  require_cuda(cudaFuncSetAttribute(do_nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
               "allow a kernel its shared memory");
  return bench.cycles_for_each(512, [&](int waves) {
    do_nothing<<<waves* static_cast<int>(bench.rates.multiprocessors), Bench::kThreads, bytes,
                 bench.stream>>>();
  });
}

double graph_gap(const Bench& bench) {
  std::map<int, cudaGraphExec_t> graphs;
  for (const int nodes : {kLaunches, 2 * kLaunches}) {
    cudaGraph_t graph = nullptr;
    require_cuda(cudaStreamBeginCapture(bench.stream, cudaStreamCaptureModeGlobal), "make a graph");
    launch_nothing(bench, nodes);
    require_cuda(cudaStreamEndCapture(bench.stream, &graph), "make a graph");
    require_cuda(cudaGraphInstantiate(&graphs[nodes], graph), "make a graph");
    cudaGraphDestroy(graph);
  }
  const double gap = bench.ns_for_each(
      kLaunches, [&](int nodes) { cudaGraphLaunch(graphs[nodes], bench.stream); });
  for (const auto& [nodes, graph] : graphs) cudaGraphExecDestroy(graph);
  return gap;
}

}  // namespace

void measure_launches(Bench& bench) {
  GpuRates& rates = bench.rates;
  rates.block_starts = 1 / bench.ns_for_each(1 << 19, [&](int blocks) {
    do_nothing<<<blocks, 32, 0, bench.stream>>>();
  });
  rates.first_launch = bench.ns_of([&] { launch_nothing(bench, 1); });
  rates.host_launch =
      bench.ns_for_each(kLaunches, [&](int count) { launch_nothing(bench, count); });
  // Behind a long kernel, the host has queued them all before the first one starts.
  const double head_start = 4 * kLaunches * rates.host_launch * rates.cycles_per_ns;
  rates.stream_gap = bench.ns_for_each(kLaunches, [&](int count) {
    occupy_one_thread(bench, static_cast<int>(head_start));
    launch_nothing(bench, count);
  });
  rates.graph_gap = graph_gap(bench);
  const double round_trip = bench.ns_for_each(kLaunches, [&](int count) {
    for (int i = 0; i < count; ++i) {
      launch_nothing(bench, 1);
      cudaStreamSynchronize(bench.stream);
    }
  });
  rates.host_wait = round_trip - rates.host_launch;
  rates.allocation = bench.ns_for_each(8, [](int count) {
    for (int i = 0; i < count; ++i) const Allocation memory(Memory::device, 1 << 20);
  });
  rates.block_turnaround = block_turnaround(bench);
}

}  // namespace kernelcraft
