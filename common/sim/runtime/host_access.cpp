// Handles the faults of host code: on a page that is being watched, and on a device pointer.
#include <csignal>

#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

namespace sim {
namespace {

struct sigaction previous_action, previous_trap_action;

void report_fault(Device& device, u64 address, const HostStack& stack) {
  const GlobalMemory& memory = device.memory;
  const Witness where{.site = device.report.site_id(stack.line()), .kernel = ""};
  if (!memory.is_device_address(address) && !memory.was_freed(address)) {
    return device.report.add_note(
        where.site, text("Host code crashes here, on the address ", Hex{address}, "."));
  }
  if (!memory.is_device_address(address)) {
    return device.report.add({FindingKind::UseAfterFree,
                              "Host code uses managed or pinned memory that has been freed.",
                              where});
  }
  // The C library keeps the size of a block in the word before it.
  const Region* region = memory.find(address);
  if (!region && memory.find(address + sizeof(u64))) {
    return device.report.add({FindingKind::DevicePointerOnHost,
                              "Host code reads the word before a device allocation, as free and "
                              "delete do when they are given a device pointer.",
                              where,
                              {},
                              "Give what cudaMalloc returned to cudaFree."});
  }
  device.report.add(
      {FindingKind::DevicePointerOnHost,
       text("Host code uses device memory directly",
            region ? text(": byte ", address - region->base, " of ", region->describe()) : "", "."),
       where});
}

void on_segmentation_fault(int, siginfo_t* info, void* context) {
  Runtime& runtime = Runtime::instance();
  const u64 address = address_of(info->si_addr);
  const bool is_fault = info->si_code > 0;
  if (is_fault && runtime.page_watch.let_through(address, context)) return;
  const HostStack stack = HostStack::of_fault(context);
  // Any other crash in the C library may be one in the allocator, which the report needs.
  const bool is_safe = !stack.ends_in_system() || runtime.device.memory.is_device_address(address);
  if (std::unique_lock lock(runtime.mutex, std::defer_lock);
      is_fault && is_safe && lock.try_lock_for(std::chrono::seconds(1))) {
    runtime.page_watch.suspend();
    report_fault(runtime.device, address, stack);
    runtime.failed_calls.conclude();
    runtime.publish();
    runtime.page_watch.resume();
  }
  // Returning repeats the access, which then crashes as it would have without this handler.
  sigaction(SIGSEGV, &previous_action, nullptr);
  previous_action = {};
  if (!is_fault) raise(SIGSEGV);
}

void on_trap(int, siginfo_t*, void* context) {
  if (Runtime::instance().page_watch.end_step(context)) return;
  sigaction(SIGTRAP, &previous_trap_action, nullptr);
  previous_trap_action = {};
  raise(SIGTRAP);
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& previous) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction replaced{};
  sigaction(signal, &action, &replaced);
  if (replaced.sa_sigaction != handler) previous = replaced;
}

}  // namespace

void watch_for_host_access() {
  handle(SIGSEGV, on_segmentation_fault, previous_action);
  handle(SIGTRAP, on_trap, previous_trap_action);
}

}  // namespace sim
