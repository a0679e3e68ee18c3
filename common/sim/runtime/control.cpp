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
    region.buffer = {
        buffer->name,         address_of(pointer) - region.base, bytes, buffer->element_bytes,
        buffer->row_elements, buffer->is_read_only != 0,         {}};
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

void kernelcraft_sim_ration(uint64_t steps, void (*stop)(const char* report)) {
  api([&](Runtime& runtime) {
    runtime.finish(nullptr);
    Device& device = runtime.device;
    device.ration = Ration{.last_step = device.steps + steps,
                           .stop = [&device, stop] { stop(device.report.json().c_str()); }};
    device.model.runs_whole_grids = false;
    device.observers.detach(runtime.work_counter);
    device.observers.attach(runtime.sample_log);
    device.observers.attach(runtime.ticket_leaper);
    device.observers.attach(runtime.far_end);
    device.observers.attach(runtime.partial_results);
  });
}

int kernelcraft_sim_saw_tickets(void) {
  return Runtime::instance().ticket_leaper.has_seen_tickets();
}

void kernelcraft_sim_leap_tickets(int grows_evenly) {
  api([&](Runtime& runtime) {
    std::optional<Ration>& ration = runtime.device.ration;
    if (!ration) return;
    ration->leaps = true;
    ration->grows_evenly = grows_evenly != 0;
  });
}

int kernelcraft_sim_awaits_last_block(void) {
  const std::optional<Ration>& ration = Runtime::instance().device.ration;
  return ration && ration->awaits_last_block && ration->has_run_out;
}

kernelcraft_sim_reach kernelcraft_sim_reach_of_call(void) {
  const Runtime& runtime = Runtime::instance();
  if (runtime.ticket_leaper.needs_even_problem()) return KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN;
  switch (runtime.far_end.reach()) {
    case FarEnd::Reach::NothingHuge:
      return KERNELCRAFT_SIM_NOTHING_HUGE;
    case FarEnd::Reach::FellShort:
      return KERNELCRAFT_SIM_FELL_SHORT;
    default:
      return KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN;
  }
}

void kernelcraft_sim_favour_last_blocks(uint64_t steps) {
  api([&](Runtime& runtime) {
    if (runtime.device.ration) runtime.device.ration->steps_for_last_blocks = steps;
  });
}

void kernelcraft_sim_feign_arrivals(void) {
  api([&](Runtime& runtime) {
    // Observers are told in the order of attaching, and the second must know what the first did.
    runtime.device.observers.attach(runtime.last_arrival);
    runtime.device.observers.attach(runtime.partial_results);
  });
}

void kernelcraft_sim_widen_sample(uint64_t steps) {
  api([&](Runtime& runtime) {
    if (runtime.device.ration) runtime.device.ration->steps_of_sample = steps;
  });
}

kernelcraft_sim_writes kernelcraft_sim_writes_to(const void* pointer) {
  static std::vector<uint64_t>& ranges = *new std::vector<uint64_t>;
  static std::vector<uint64_t>& exact = *new std::vector<uint64_t>;
  kernelcraft_sim_writes result{};
  ranges.clear();
  exact.clear();
  api_despite_fault([&](Runtime& runtime) {
    runtime.sample_log.close();
    result.ran_whole = runtime.sample_log.ran_whole();
    result.has_wrong_values = runtime.sample_log.has_wrong_values();
    const Region* region = runtime.device.memory.find(address_of(pointer));
    if (!region || !region->buffer) return;
    const SampleLog::Writes& writes = runtime.sample_log.writes_to(*region);
    const auto list = [start = region->buffer->offset](const ByteRanges& from, auto& into) {
      for (const auto [begin, end] : from.all())
        into.insert(into.end(), {begin - start, end - start});
    };
    list(writes.ranges, ranges);
    list(runtime.sample_log.exact_part_of(*region), exact);
    result.has_leapt = runtime.sample_log.has_leapt(*region);
    result.is_final = runtime.sample_log.is_final(*region);
    result.shows_coverage = runtime.sample_log.shows_coverage(*region);
    result.ends_with_last_block = writes.ends_with_last_block;
    result.sampled_blocks = writes.blocks;
  });
  result.range_count = ranges.size() / 2;
  result.ranges = ranges.data();
  result.exact_count = exact.size() / 2;
  result.exact = exact.data();
  return result;
}

kernelcraft_sim_reads kernelcraft_sim_reads_of(const void* pointer) {
  static std::string& unread_results = *new std::string;
  kernelcraft_sim_reads result{};
  api_despite_fault([&](Runtime& runtime) {
    runtime.sample_log.close();
    const Region* region = runtime.device.memory.find(address_of(pointer));
    if (!region || !region->buffer) return;
    const SampleLog::Reads reads = runtime.sample_log.reads_of(*region);
    const u64 start = region->buffer->offset;
    result = {reads.blocks,
              reads.span.begin - start,
              std::max(reads.span.end, start) - start,
              runtime.sample_log.ran_whole() && !reads.is_copied,
              reads.ends_with_last_block,
              nullptr};
    unread_results = runtime.partial_results.describe_unread();
    if (reads.blocks > 0 && !unread_results.empty()) result.unread_results = unread_results.c_str();
  });
  return result;
}

/// Called by the generated stand-ins for the rest of the runtime and the driver.
[[gnu::visibility("hidden")]] int sim_unimplemented(const char* function) {
  const bool of_runtime = std::string_view(function).find("cuda") != std::string_view::npos;
  return refuse(text(of_runtime ? "the runtime function " : "the driver function ", function));
}

}  // extern "C"
