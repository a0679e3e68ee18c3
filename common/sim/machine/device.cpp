#include "sim/machine/device.hpp"
#include "sim/machine/warp.hpp"

#include <cstdio>

namespace sim {

u64* Device::Limits::find(int which) {
  switch (which) {
    case cudaLimitStackSize:
      return &stack_bytes;
    case cudaLimitPrintfFifoSize:
      return &printf_bytes;
    case cudaLimitMallocHeapSize:
      return &heap_bytes;
    case cudaLimitDevRuntimePendingLaunchCount:
      return &pending_launches;
    case cudaLimitMaxL2FetchGranularity:
      return &l2_fetch_bytes;
    case cudaLimitPersistingL2CacheSize:
      return &persisting_l2_bytes;
    default:
      return nullptr;
  }
}

Device::Device(const Device& real, Worker& worker)
    : model(real.model),
      random(0),
      limits(real.limits),
      max_block_steps(real.max_block_steps),
      checks_only_bounds(real.checks_only_bounds),
      common(real.common),
      timeline(real.timeline),
      worker(&worker) {}

void Device::record(const Launch& launch, u64 stream, bool from_device, bool from_graph) {
  const Kernel& kernel = *launch.kernel;
  report.add(LaunchRecord{kernel.name, launch.grid, launch.block, launch.cluster(),
                          kernel.static_shared_bytes + launch.dynamic_shared_bytes,
                          kernel.resources.registers, kernel.resources.stack_bytes, stream,
                          from_device, from_graph, kernel.communication});
}

void Device::flush_printed() {
  if (printed.empty()) return;
  std::fwrite(printed.data(), 1, printed.size(), stdout);
  std::fflush(stdout);
  printed.clear();
}

void Device::fail_freed_transfer() {
  report.add({FindingKind::UseAfterFree,
              "A copy or fill uses memory that was freed before it ran.",
              {},
              {},
              "Free memory in the stream that uses it, or wait for that stream first."});
  throw KernelAborted{FindingKind::UseAfterFree};
}

}  // namespace sim
