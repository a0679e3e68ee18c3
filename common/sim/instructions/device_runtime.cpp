// Dynamic parallelism: the CUDA runtime as kernels see it.
#include <utility>

#include "ptx/text.hpp"
#include "sim/decode/module.hpp"
#include "sim/instructions/builtins.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr u64 kTailLaunchStream = 3;
constexpr u64 kFireAndForgetStream = 4;
constexpr u64 kFirstHandle = 0x1000;

/// Sets the thread's last error. Failed launches carry their line, to be reported if ignored.
u64 fail_with(const Call& call, cudaError_t error, bool is_launch = false,
              std::string reason = {}) {
  call.warp.runtime_errors[call.lane] = {static_cast<u32>(error), call.warp.site(), is_launch,
                                         std::move(reason)};
  call.warp.has_runtime_errors = true;
  return error;
}

/// The last work in a stream or event. Null if the handle is not one of this grid's.
TaskPtr* last_in(const Call& call, u64 handle) {
  if (handle < kTailLaunchStream) return &call.warp.block.last_child;
  std::vector<TaskPtr>& handles = call.warp.block.grid.handles;
  return handle - kFirstHandle < handles.size() ? &handles[handle - kFirstHandle] : nullptr;
}

u64 enqueue(const Call& call, u64 stream, const TaskPtr& task, const TaskPtr& also_after = {}) {
  Scheduler& scheduler = call.warp.device.scheduler;
  call.warp.block.grid.delayed_writes.land_those_of(call.warp.block);
  call.warp.device.observers.tell(&Observer::signalled, call.warp, lane_bit(call.lane), task->known,
                                  true);
  if (stream == kTailLaunchStream) {
    scheduler.submit_tail_launch(task);
  } else if (stream == kFireAndForgetStream) {
    scheduler.submit_child(task, {});
  } else if (TaskPtr* last = last_in(call, stream)) {
    scheduler.submit_child(task, {*last, also_after});
    *last = task;
  } else {
    return fail_with(call, cudaErrorInvalidResourceHandle, task->launch.kernel != nullptr);
  }
  return cudaSuccess;
}

u64 get_parameter_buffer(const Call& call) {
  Device& device = call.warp.device;
  Module& module = *call.warp.block.grid.launch.kernel->module;
  const Symbol* entry = module.function_at(call.argument(0));
  if (!entry || !entry->function->is_kernel) {
    fail_with(call, cudaErrorInvalidDeviceFunction, true);
    return 0;
  }
  Launch launch{&module.kernel(*entry),
                call.argument<Dim3>(1),
                call.argument<Dim3>(2),
                call.argument<u32>(3),
                false,
                {}};
  Region* buffer = nullptr;
  if (device.scheduler.pending_children() + device.prepared_launches.size() <
      device.limits.pending_launches) {
    buffer = device.memory.allocate(Region::Kind::Variable, launch.kernel->parameter_bytes + 1);
  }
  if (!buffer) {
    fail_with(call, cudaErrorLaunchPendingCountExceeded, true,
              text("At most ", device.limits.pending_launches,
                   " launches may be pending. Launch fewer and larger grids, or raise "
                   "cudaLimitDevRuntimePendingLaunchCount from the host."));
    return 0;
  }
  device.prepared_launches[buffer->base] = std::move(launch);
  return buffer->base;
}

u64 launch_device(const Call& call) {
  Device& device = call.warp.device;
  auto prepared = device.prepared_launches.extract(call.argument(0));
  if (!prepared) return fail_with(call, cudaErrorInvalidValue, true);
  const auto task = std::make_shared<Task>();
  Launch& launch = task->launch = std::move(prepared.mapped());
  Region& buffer = *device.memory.find(prepared.key());
  launch.parameters.assign(buffer.data, buffer.data + launch.kernel->parameter_bytes);
  device.memory.release(buffer);

  if (const auto refusal = device.model.refusal_of(launch))
    return fail_with(call, refusal->code, true, refusal->reason);
  const u64 error = enqueue(call, call.argument(1), task);
  if (error == cudaSuccess) device.record(launch, call.argument(1), true, false);
  return error;
}

u64 peek_at_last_error(const Call& call) {
  call.warp.runtime_errors[call.lane].is_unread_launch = false;
  return call.warp.runtime_errors[call.lane].code;
}

u64 get_last_error(const Call& call) {
  return std::exchange(call.warp.runtime_errors[call.lane], {}).code;
}

template <const char* (*kText)(u32)>
u64 error_text(const Call& call) {
  Device& device = call.warp.device;
  const std::string_view words = kText(call.argument<u32>(0));
  u64& address = device.strings[words];
  if (address == 0) {
    Region* region = device.memory.allocate(Region::Kind::Variable, words.size() + 1);
    if (!region) return 0;
    std::memcpy(region->data, words.data(), words.size());
    region->set_defined(0, region->size, true);
    address = region->base;
  }
  return address;
}

u64 create_handle(const Call& call) {
  std::vector<TaskPtr>& handles = call.warp.block.grid.handles;
  call.store(call.argument(0), kFirstHandle + handles.size());
  handles.emplace_back();
  return cudaSuccess;
}

u64 destroy_handle(const Call& call) {
  return last_in(call, call.argument(0)) ? u64{cudaSuccess}
                                         : fail_with(call, cudaErrorInvalidResourceHandle);
}

u64 record_event(const Call& call) {
  TaskPtr* event = last_in(call, call.argument(0));
  const TaskPtr* stream = last_in(call, call.argument(1));
  if (!event || !stream) return fail_with(call, cudaErrorInvalidResourceHandle);
  *event = *stream;
  return cudaSuccess;
}

u64 wait_for_event(const Call& call) {
  const TaskPtr* event = last_in(call, call.argument(1));
  if (!event) return fail_with(call, cudaErrorInvalidResourceHandle);
  return enqueue(call, call.argument(0), std::make_shared<Task>(), *event);
}

/// Queues a copy from `source`, or with no source a fill with `value`.
u64 enqueue_transfer(const Call& call, std::optional<u64> source, u8 value, u64 stream) {
  const u64 target = call.argument(0), bytes = call.argument(2);
  GlobalMemory& memory = call.warp.device.memory;
  const auto region_for = [&memory, bytes](u64 address) {
    Region* region = memory.find(address);
    return region && region->contains(address, bytes) ? region : nullptr;
  };
  if (bytes == 0) return cudaSuccess;
  if (!region_for(target) || (source && !region_for(*source)))
    return fail_with(call, cudaErrorInvalidValue);

  const auto task = std::make_shared<Task>();
  task->action = [=, &device = call.warp.device] {
    Region* to = region_for(target);
    const Region* from = source ? region_for(*source) : nullptr;
    if (!to || (source && !from)) device.fail_freed_transfer();
    if (from) return to->copy_from(target - to->base, *from, *source - from->base, bytes);
    to->fill(target - to->base, value, bytes);
  };
  return enqueue(call, stream, task);
}

u64 copy_async(const Call& call) {
  return enqueue_transfer(call, call.argument(1), 0, call.argument(4));
}
u64 fill_async(const Call& call) {
  return enqueue_transfer(call, {}, call.argument<u8>(1), call.argument(3));
}

u64 allocate(const Call& call) {
  const u64 address = heap_allocate(call, call.argument(1));
  call.store(call.argument(0), address);
  return address != 0 ? u64{cudaSuccess} : fail_with(call, cudaErrorMemoryAllocation);
}

template <i32 kValue>
u64 give(const Call& call) {
  call.store(call.argument(0), kValue);
  return cudaSuccess;
}

u64 get_attribute(const Call& call) {
  const auto value = call.warp.device.model.attribute(call.argument<i32>(1));
  if (!value) return fail_with(call, cudaErrorInvalidValue);
  call.store(call.argument(0), *value);
  return cudaSuccess;
}

u64 get_limit(const Call& call) {
  const u64* value = call.warp.device.limits.find(call.argument<i32>(1));
  if (!value) return fail_with(call, cudaErrorUnsupportedLimit);
  call.store(call.argument(0), *value);
  return cudaSuccess;
}

}  // namespace

void add_device_runtime(Builtins& builtins) {
  builtins.insert({
      {"__cudaCDP2GetParameterBufferV2", for_each_caller<get_parameter_buffer>},
      {"__cudaCDP2LaunchDeviceV2", for_each_caller<launch_device>},
      {"__cudaCDP2GetLastError", for_each_caller<get_last_error>},
      {"__cudaCDP2PeekAtLastError", for_each_caller<peek_at_last_error>},
      {"__cudaCDP2GetErrorName", for_each_caller<error_text<error_name>>},
      {"__cudaCDP2GetErrorString", for_each_caller<error_text<error_description>>},
      {"__cudaCDP2StreamCreateWithFlags", for_each_caller<create_handle>},
      {"__cudaCDP2EventCreateWithFlags", for_each_caller<create_handle>},
      {"__cudaCDP2StreamDestroy", for_each_caller<destroy_handle>},
      {"__cudaCDP2EventDestroy", for_each_caller<destroy_handle>},
      {"__cudaCDP2EventRecord", for_each_caller<record_event>},
      {"__cudaCDP2EventRecordWithFlags", for_each_caller<record_event>},
      {"__cudaCDP2StreamWaitEvent", for_each_caller<wait_for_event>},
      {"__cudaCDP2MemcpyAsync", for_each_caller<copy_async>},
      {"__cudaCDP2MemsetAsync", for_each_caller<fill_async>},
      {"__cudaCDP2Malloc", for_each_caller<allocate>},
      {"__cudaCDP2Free", for_each_caller<heap_free>},
      {"__cudaCDP2GetDevice", for_each_caller<give<0>>},
      {"__cudaCDP2GetDeviceCount", for_each_caller<give<1>>},
      {"__cudaCDP2DeviceGetAttribute", for_each_caller<get_attribute>},
      {"__cudaCDP2DeviceGetLimit", for_each_caller<get_limit>},
  });
}

}  // namespace sim
