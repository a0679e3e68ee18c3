// The hooks of sim/control.h for a call that has a ration.

#include "sim/control.h"
#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

Ration ration_for(const kernelcraft_sim_terms& terms, Device& device) {
  Ration ration{.last_step = device.steps + terms.steps,
                .stop = [&device, stop = terms.stop] { stop(device.report.json().c_str()); },
                .samples = terms.way != KERNELCRAFT_SIM_ALL_BLOCKS,
                .leaps = terms.way == KERNELCRAFT_SIM_LEAPING_TICKETS};
  ration.grows_evenly = ration.leaps && terms.grows_evenly != 0;
  ration.guesses = terms.guesses != 0;
  if (terms.way == KERNELCRAFT_SIM_WIDE_SAMPLE) ration.steps_of_sample = terms.steps * 3 / 4;
  if (terms.way == KERNELCRAFT_SIM_LAST_BLOCKS)
    ration.steps_for_last_blocks = terms.steps_for_last_blocks;
  return ration;
}

/// As pairs of offsets in the buffer.
void list(const ByteRanges& ranges, const TestBuffer& buffer, std::vector<uint64_t>& into) {
  into.clear();
  for (const auto [begin, end] : ranges.all())
    into.insert(into.end(), {begin - buffer.offset, end - buffer.offset});
}

}  // namespace

extern "C" {

void kernelcraft_sim_ration(const kernelcraft_sim_terms* terms) {
  api([&](Runtime& runtime) {
    runtime.finish(nullptr);
    Device& device = runtime.device;
    device.ration = ration_for(*terms, device);
    Observers& observers = device.observers;
    if (!device.ration->samples) {
      device.checks_only_bounds = true;
      observers = {};
      return;
    }
    device.model.runs_whole_grids = false;
    if (terms->way == KERNELCRAFT_SIM_SURVEY) {
      device.checks_only_bounds = device.rehearses = true;
      device.sampler = &runtime.grid_survey;
      observers = {};
      observers.attach(runtime.grid_survey);
      return;
    }
    observers.detach(runtime.work_counter);
    // The log may end the run at a fill, so this one comes before it.
    observers.attach(runtime.wiped_results);
    // Observers are told in this order, and each may need to know what the earlier ones did.
    observers.attach(runtime.sample_log);
    observers.attach(runtime.ticket_leaper);
    observers.attach(runtime.slot_leaper);
    observers.attach(runtime.far_end);
    if (terms->guesses != 0) observers.attach(runtime.guesser);
    if (terms->way == KERNELCRAFT_SIM_SAMPLE || terms->guesses != 0) {
      observers.attach(runtime.input_sweeps);
      observers.attach(runtime.idle_pass);
    }
    if (terms->way == KERNELCRAFT_SIM_LAST_BLOCKS) observers.attach(runtime.open_barrier);
    if (terms->way == KERNELCRAFT_SIM_FEIGNED_ARRIVALS) observers.attach(runtime.last_arrival);
    if (terms->follows_partial_results == 0) return;
    observers.attach(runtime.partial_results);
    observers.attach(runtime.short_pass);
  });
}

kernelcraft_sim_progress kernelcraft_sim_progress_of_call(void) {
  const Runtime& runtime = Runtime::instance();
  const Ration& ration = runtime.sample_log.ration();
  const bool cannot_go_further = runtime.ticket_leaper.looks_back() && !ration.grows_evenly;
  // A pass that is made of several launches may only have been cut off by the limit.
  const bool has_ended = runtime.device.scheduler.idle();
  const bool has_short_pass =
      !ration.has_run_out &&
      (runtime.short_pass.was_seen() || runtime.partial_results.has_read_only_a_front(has_ended));
  return {.saw_tickets = runtime.ticket_leaper.has_seen_tickets(),
          .awaits_last_block = ration.awaits_last_block && ration.has_run_out,
          .has_too_long_transfer = ration.has_too_long_transfer && ration.sampled_grids == 0,
          .needs_missing_values = ration.needs_missing_values,
          .has_short_sweep = runtime.input_sweeps.falls_short(has_ended),
          .has_wiped_results = ration.sampled_grids > 0 && runtime.wiped_results.were_seen(),
          .has_idle_pass = runtime.idle_pass.was_seen(),
          .has_short_pass = has_short_pass,
          .reach = cannot_go_further ? KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN : runtime.far_end.reach(),
          .flaw = has_ended ? runtime.grid_survey.flaw() : kernelcraft_sim_flaw{}};
}

kernelcraft_sim_writes kernelcraft_sim_writes_to(const void* pointer) {
  static std::vector<uint64_t>& ranges = *new std::vector<uint64_t>;
  static std::vector<uint64_t>& exact = *new std::vector<uint64_t>;
  kernelcraft_sim_writes result{};
  api_despite_fault([&](Runtime& runtime) {
    SampleLog& log = runtime.sample_log;
    log.close();
    result.ran_whole = log.ran_whole();
    result.has_wrong_values = log.ration().has_wrong_values;
    const Region* region = runtime.device.memory.find(address_of(pointer));
    if (!region || !region->buffer) return;
    const SampleLog::Writes& writes = log.writes_to(*region);
    list(writes.ranges, *region->buffer, ranges);
    list(log.exact_part_of(*region), *region->buffer, exact);
    result.range_count = ranges.size() / 2;
    result.ranges = ranges.data();
    result.exact_count = exact.size() / 2;
    result.exact = exact.data();
    result.has_leapt = log.has_leapt(*region);
    result.is_final = log.is_final(*region);
    result.shows_coverage = log.shows_coverage(*region);
    result.ends_with_last_block = writes.ends_with_last_block;
    result.sampled_blocks = writes.sampled_blocks.size();
    result.updating_blocks = writes.updating_blocks.size();
    if (writes.forgotten.end == 0) return;
    result.forgotten_begin = writes.forgotten.begin - region->buffer->offset;
    result.forgotten_end = writes.forgotten.end - region->buffer->offset;
  });
  return result;
}

kernelcraft_sim_reads kernelcraft_sim_reads_of(const void* pointer) {
  kernelcraft_sim_reads result{};
  api_despite_fault([&](Runtime& runtime) {
    SampleLog& log = runtime.sample_log;
    log.close();
    const Region* region = runtime.device.memory.find(address_of(pointer));
    if (!region || !region->buffer) return;
    const SampleLog::Reads& reads = log.reads_of(*region);
    const u64 start = region->buffer->offset;
    // After leaps, whichever block ran last had the last ticket.
    const bool ends_with_last_block = reads.ends_with_last_block || log.ration().leaps;
    result = {.sampled_blocks = log.random_readers_of(*region),
              .blocks = reads.blocks.size(),
              .bytes = reads.bytes,
              .begin = reads.span.begin - start,
              .end = std::max(reads.span.end, start) - start,
              .is_complete = log.ran_whole() && !reads.is_copied,
              .ends_with_last_block = ends_with_last_block && !log.ran_whole()};
  });
  return result;
}

const char* kernelcraft_sim_unread_results(void) {
  static std::string& description = *new std::string;
  api_despite_fault([&](Runtime& runtime) {
    description = runtime.partial_results.describe_unread(runtime.sample_log.ration());
  });
  return description.c_str();
}

}  // extern "C"
