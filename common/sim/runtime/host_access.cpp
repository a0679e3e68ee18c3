// Handles the faults of host code: on a page that is being watched, and on a device pointer.
#include <csignal>

#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

namespace sim {
namespace {

struct sigaction previous_action;

void on_segmentation_fault(int, siginfo_t* info, void* context) {
  // The fault is in the program's own code, so calling the allocator is safe enough.
  Runtime& runtime = Runtime::instance();
  const u64 address = address_of(info->si_addr);
  const bool is_fault = info->si_code > 0;
  if (is_fault && runtime.page_watch.let_through(address, context)) return;
  if (is_fault && runtime.device.memory.is_device_address(address)) {
    const std::lock_guard lock(runtime.mutex);
    const Region* region = runtime.device.memory.find(address);
    runtime.device.report.add(
        {FindingKind::DevicePointerOnHost,
         text("Host code uses device memory directly",
              region ? text(": byte ", address - region->base, " of ", region->describe()) : "",
              ".")});
    runtime.publish();
  }
  // Returning repeats the access, which then crashes as it would have without this handler.
  sigaction(SIGSEGV, &previous_action, nullptr);
  previous_action = {};
  if (!is_fault) raise(SIGSEGV);
}

}  // namespace

void watch_for_host_access() {
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction replaced{};
  sigaction(SIGSEGV, &action, &replaced);
  if (replaced.sa_sigaction != on_segmentation_fault) previous_action = replaced;
}

}  // namespace sim
