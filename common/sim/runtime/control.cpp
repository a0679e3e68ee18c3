#include "sim/control.h"

#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

Region& region_holding(Runtime& runtime, const void* pointer, size_t bytes, const char* caller) {
  runtime.finish(nullptr);
  Region* region = runtime.device.memory.find(address_of(pointer));
  if (!region || !region->contains(address_of(pointer), bytes)) {
    unsupported(caller, " on ", bytes, " bytes that are not inside one allocation");
  }
  return *region;
}

/// A task after all that is in the stream, and before all that comes.
const Task& mark_end_of(Runtime& runtime, void* handle) {
  Stream& stream = runtime.streams.at(static_cast<cudaStream_t>(handle));
  stream.last = runtime.streams.end_of(stream);
  return *stream.last;
}

}  // namespace

extern "C" {

const char* kernelcraft_sim_take_report() {
  static std::string& json = *new std::string;
  api_despite_fault([](Runtime& runtime) {
    runtime.finish(nullptr);
    runtime.stream_checker.conclude();
    runtime.device.observers.detach(runtime.stream_checker);
    runtime.page_watch.set_contended(0, 0);
    runtime.failed_calls.conclude();
    json = runtime.device.report.json();
    runtime.device.report.clear();
  });
  return json.c_str();
}

const char* kernelcraft_sim_explain_error(int code) {
  static std::string& explanation = *new std::string;
  api_despite_fault([&](Runtime& runtime) {
    explanation = runtime.failed_calls.explain(static_cast<cudaError_t>(code));
  });
  return explanation.c_str();
}

void kernelcraft_sim_mark_undefined(const void* pointer, size_t bytes) {
  if (bytes == 0) return;
  api_despite_fault([&](Runtime& runtime) {
    Region& region = region_holding(runtime, pointer, bytes, "kernelcraft_sim_mark_undefined");
    region.short_write = {};
    if (!region.host_can_access())
      region.set_defined(address_of(pointer) - region.base, bytes, false);
  });
}

void kernelcraft_sim_mark_guard(const void* pointer, size_t bytes, const char* buffer_name) {
  if (bytes == 0) return;
  api_despite_fault([&](Runtime& runtime) {
    Region& region = region_holding(runtime, pointer, bytes, "kernelcraft_sim_mark_guard");
    const u64 offset = address_of(pointer) - region.base;
    region.guards.push_back({offset, bytes, buffer_name ? buffer_name : "the buffer"});
    region.set_guarded(offset, bytes);
  });
}

void kernelcraft_sim_describe_buffer(const void* pointer, size_t bytes,
                                     const kernelcraft_sim_buffer* buffer) {
  api_despite_fault([&](Runtime& runtime) {
    if (bytes == 0) return;
    Region& region = region_holding(runtime, pointer, bytes, "kernelcraft_sim_describe_buffer");
    region.buffer = {.name = buffer->name,
                     .offset = address_of(pointer) - region.base,
                     .bytes = bytes,
                     .element_bytes = buffer->element_bytes,
                     .row_elements = buffer->row_elements,
                     .is_read_only = buffer->is_read_only != 0,
                     .must_be_read_whole = buffer->must_be_read_whole != 0,
                     .slots = buffer->slots};
    if (buffer->compute) region.buffer->compute = std::bind_front(buffer->compute, buffer->context);
  });
}

void kernelcraft_sim_set_capacity(size_t bytes) {
  api_despite_fault([&](Runtime& runtime) { runtime.device.memory.capacity = bytes; });
}

void kernelcraft_sim_set_schedule(const char* name) {
  api_despite_fault([&](Runtime& runtime) {
    runtime.device.schedule = schedule_named(name);
    if (!runtime.device.schedule) unsupported("the schedule '", name, "'");
  });
}

void kernelcraft_sim_begin_call(void* stream) {
  api([&](Runtime& runtime) {
    runtime.device.observers.attach(runtime.stream_checker);
    runtime.failed_calls.forget();
    runtime.stream_checker.begin(mark_end_of(runtime, stream));
  });
}

void kernelcraft_sim_end_call(void* stream) {
  api_despite_fault([&](Runtime& runtime) {
    runtime.stream_checker.end(stream ? &mark_end_of(runtime, stream) : nullptr);
  });
}

void kernelcraft_sim_mark_contended(const void* pointer, size_t bytes) {
  api([&](Runtime& runtime) { runtime.page_watch.set_contended(address_of(pointer), bytes); });
}

/// Called by the generated stand-ins for the rest of the runtime and the driver.
[[gnu::visibility("hidden")]] int sim_unimplemented(const char* function) {
  const bool of_runtime = std::string_view(function).find("cuda") != std::string_view::npos;
  return refuse(text(of_runtime ? "the runtime function " : "the driver function ", function));
}

}  // extern "C"
