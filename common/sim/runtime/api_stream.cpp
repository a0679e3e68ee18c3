// Streams and events.
#include <algorithm>

#include "sim/runtime/graph_steps.hpp"

using namespace sim;

namespace {

constexpr int kHighestPriority = -5;
// The simulator measures no time. Programs divide by this, so it cannot be zero.
constexpr float kPlaceholderMilliseconds = 1;

const TaskPtr& recorded_work(Runtime& runtime, cudaEvent_t handle) {
  const Event& event = runtime.streams.events.at(handle);
  require(!event.is_capturing(), cudaErrorCapturedEvent);
  return event.last;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](Runtime& runtime) {
    require(stream && flags <= cudaStreamNonBlocking);
    *stream = runtime.streams.create(flags, std::clamp(priority, kHighestPriority, 0));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](Runtime& runtime) { runtime.streams.destroy(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return api([&](Runtime&) {
    if (lowest) *lowest = 0;
    if (highest) *highest = kHighestPriority;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&](Runtime& runtime) { give(flags, runtime.streams.at(stream).flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&](Runtime& runtime) { give(priority, runtime.streams.at(stream).priority); });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api([&](Runtime& runtime) { give(id, runtime.streams.at(stream).id); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api([&](Runtime& runtime) {
    runtime.streams.at(stream);
    give(device, 0);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](Runtime& runtime) {
    runtime.streams.forbid_unsafe_call();
    runtime.wait(runtime.streams.end_of(runtime.streams.at(stream)));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api(
      [&](Runtime& runtime) { runtime.poll(runtime.streams.end_of(runtime.streams.at(stream))); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    if (flags == cudaEventWaitExternal && stream.is_capturing())
      return Streams::capture(stream, event_step(runtime, cudaGraphNodeTypeWaitEvent, event));
    runtime.streams.wait_for(stream, runtime.streams.events.at(event));
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](Runtime& runtime) {
    require(function != nullptr);
    runtime.has_callbacks = true;
    runtime.enqueue(stream, {.action = [=, &runtime] {
                      runtime.device.flush_printed();
                      function(data);
                    }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                  unsigned) {
  return api([&](Runtime& runtime) {
    require(function != nullptr);
    runtime.has_callbacks = true;
    runtime.enqueue(stream, {.action = [=, &runtime] {
                      runtime.device.flush_printed();
                      function(stream, cudaSuccess, data);
                    }});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](Runtime& runtime) { give(event, runtime.streams.events.add({{}, flags})); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](Runtime& runtime) { runtime.streams.events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return api([&](Runtime& runtime) {
    runtime.missing_waits.forget_upload();
    Stream& stream = runtime.streams.at(handle);
    if (flags == cudaEventRecordExternal && stream.is_capturing())
      return Streams::capture(stream, event_step(runtime, cudaGraphNodeTypeEventRecord, event));
    runtime.streams.record(runtime.streams.events.at(event), stream);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&](Runtime& runtime) {
    const TaskPtr work = recorded_work(runtime, event);
    runtime.streams.forbid_unsafe_call();
    runtime.wait(work);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&](Runtime& runtime) { runtime.poll(TaskPtr(recorded_work(runtime, event))); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&](Runtime& runtime) {
    for (const auto& [handle, role] : {std::pair{start, "first"}, {end, "second"}}) {
      const Event& event = runtime.streams.events.at(handle);
      require(event.last != nullptr, cudaErrorInvalidResourceHandle, "The ", role,
              " event was never recorded.");
      require(!(event.flags & cudaEventDisableTiming), cudaErrorInvalidResourceHandle, "The ", role,
              " event was created with cudaEventDisableTiming.");
    }
    // A GPU would still be busy now. The work runs all the same, since the program may ask again.
    const TaskPtr last = runtime.streams.events.at(end).last;
    if (runtime.missing_waits.is_too_soon_for(*last)) {
      runtime.advance(last);
      reject(cudaErrorNotReady,
             "The GPU has not reached the second event yet, since cudaEventRecord only queues "
             "the event. Call cudaEventSynchronize on it first.");
    }
    for (cudaEvent_t handle : {start, end})
      runtime.poll(TaskPtr(runtime.streams.events.at(handle).last));
    give(milliseconds, kPlaceholderMilliseconds);
    runtime.device.report.note_timing();
  });
}

}  // extern "C"
