#include "sim/runtime/library_calls.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <utility>

#include "ptx/text.hpp"
#include "sim/runtime/transfers.hpp"

using namespace sim;

namespace {

constexpr int kExitUnsupported = 77;

/// Of the call whose turn it is. The runtime's lock guards it.
std::exception_ptr library_fault;

class OperandUse {
 public:
  OperandUse(Device& device, const LibraryOperand& operand)
      : device_(device),
        operand_(operand),
        actor_(device.scheduler.running().actor),
        address_(address_of(operand.start)),
        action_(text(actor_.name, operand.reads ? " reads " : " writes ", operand.name)) {}

  u8* perform() const {
    Region& region = checked_region();
    const u64 start = address_ - region.base;
    for (u64 run = 0; run < operand_.runs; ++run) {
      const u64 offset = start + run * operand_.pitch;
      if (region.has_guard_in(offset, operand_.run_bytes))
        fail(FindingKind::OutOfBounds, text(" beyond ", region.describe(), "."), operand_.cure);
      if (operand_.reads) read(region, offset, start);
      if (operand_.writes) {
        announce(device_, region, region.base + offset, operand_.run_bytes, true);
        region.set_defined(offset, operand_.run_bytes, true);
      }
    }
    return region.data + start;
  }

 private:
  [[noreturn]] void fail(FindingKind kind, const std::string& rest, const char* cure = "") const {
    device_.report.add({kind, action_ + rest, {actor_.site, ""}, {}, cure});
    throw KernelAborted{kind};
  }

  Region& checked_region() const {
    const GlobalMemory& memory = device_.memory;
    Region* region = memory.find(address_);
    if (address_ == 0) fail(FindingKind::OutOfBounds, " through a null pointer.", "Allocate it.");
    if (!region && memory.was_freed(address_))
      fail(FindingKind::UseAfterFree, ", which has been freed.");
    if (!region && !memory.is_device_address(address_))
      fail(FindingKind::HostPointerOnDevice, " on the device, but it lies in host memory.");
    if (!region) fail(FindingKind::OutOfBounds, " outside every allocation.", operand_.cure);
    const u64 room = region->base + region->size - address_;
    const u128 span = u128{operand_.pitch} * (operand_.runs - 1) + operand_.run_bytes;
    if (span > room) {
      fail(FindingKind::OutOfBounds,
           text(", which by the call's arguments spans ", static_cast<u64>(span), " bytes. But ",
                region->describe(), " has only ", room, " from there on."),
           operand_.cure);
    }
    return *region;
  }

  void read(Region& region, u64 offset, u64 start) const {
    announce(device_, region, region.base + offset, operand_.run_bytes, false);
    if (!device_.report.is_new(FindingKind::UninitializedRead, actor_.site, actor_.site)) return;
    const u8 *first = region.state.data() + offset, *end = first + operand_.run_bytes;
    const u8* unwritten = std::find(first, end, 0);
    if (unwritten == end) return;
    device_.report.add(
        {FindingKind::UninitializedRead,
         text(action_, "[", (offset - start + (unwritten - first)) / operand_.element_bytes,
              "], which was never written."),
         {actor_.site, ""},
         {},
         operand_.writes ? "The call adds to what is there, and cudaMalloc does not clear memory. "
                           "Fill it first or, if the function has a beta, make that 0."
                         : "cudaMalloc does not clear memory. Upload or compute all of an input "
                           "before the call."});
  }

  Device& device_;
  const LibraryOperand& operand_;
  const Actor& actor_;
  const u64 address_;
  const std::string action_;
};

void run_library_call(Device& device, const LibraryCall& call) {
  if (device.ration) {
    device.steps += static_cast<u64>(std::min(call.multiply_adds / kWarpSize, 1e18));
    if (device.steps > device.ration->last_step) device.ration->give_up();
  }
  call.run(call.context);
  if (library_fault) std::rethrow_exception(std::exchange(library_fault, nullptr));
}

}  // namespace

extern "C" {

cudaError_t kernelcraft_sim_queue_library_call(const LibraryCall& call) {
  const std::shared_ptr<void> context(call.context, call.release);
  kernelcraft_sim_add_library_note(call.note);
  return api([&](Runtime& runtime) {
    Device& device = runtime.device;
    const SiteId site = device.report.site_id(HostStack::of_this_thread().line());
    Work work{.action = [&device, call, context] { run_library_call(device, call); },
              .library_call = Actor{call.function, site}};
    for (const void* pointer : std::span(call.pointers, call.pointer_count)) {
      if (const Region* region = device.memory.find(address_of(pointer)))
        work.transferred.emplace_back(region->base, region->size);
    }
    Stream& stream = runtime.streams.at(call.stream);
    if (call.waits) Streams::forbid_capture(stream);
    runtime.streams.enqueue(stream, std::move(work));
    if (call.waits) runtime.wait(TaskPtr(stream.last));
  });
}

void kernelcraft_sim_add_library_note(const char* note) {
  api_despite_fault([&](Runtime& runtime) {
    Report& report = runtime.device.report;
    // Once for each library, at its first call.
    static auto& sites = *new std::map<const char*, SiteId>;
    if (!sites.contains(note)) sites[note] = report.site_id(HostStack::of_this_thread().line());
    report.add_note(sites[note], note);
  });
}

void* kernelcraft_sim_use_operand(const LibraryOperand& operand) try {
  if (library_fault) return nullptr;
  return OperandUse(Runtime::instance().device, operand).perform();
} catch (...) {
  library_fault = std::current_exception();
  return nullptr;
}

void kernelcraft_sim_refuse_library_call(const char* what) {
  const cudaError_t earlier = last_error();
  refuse(what);
  last_error() = earlier;
  // Few programs look at a library's status, and the rest would go on to print a wrong result.
  if (!std::getenv("KERNELCRAFT_SIM_STOP_AT_LIBRARY")) return;
  std::fflush(nullptr);
  std::_Exit(kExitUnsupported);
}

}  // extern "C"
