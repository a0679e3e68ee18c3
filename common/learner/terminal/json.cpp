#include "learner/terminal/json.hpp"
#include "base/json.hpp"

namespace kernelcraft {
namespace {

constexpr int kSchema = 1;
constexpr std::size_t kOutputBytes = 16 << 10;

std::string device_name(const std::string& device) { return device.empty() ? "none" : device; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void add_marks(Json& entry, const auto& speed) {
  entry["required"] = speed.required ? Json(*speed.required) : Json();
  entry["gold"] = speed.gold ? Json(*speed.gold) : Json();
}

void add_throughput(Json& entry, const std::optional<Throughput>& throughput) {
  if (!throughput) return;
  entry["rate"] = throughput->rate;
  entry["ceiling"] = throughput->ceiling;
  entry["unit"] = throughput->unit;
}

Json check_json(const Check& check) {
  Json entry{{"kind", name_of(check.kind)},
             {"name", check.name},
             {"status", name_of(check.status)},
             {"message", check.message}};
  if (check.is_advice) entry["advice"] = true;
  if (const auto& counts = check.counts) {
    entry["counts"] = {{"instructions", counts->instructions},
                       {"global_load_sectors", counts->global_loads.cost},
                       {"global_store_sectors", counts->global_stores.cost},
                       {"shared_load_wavefronts", counts->shared_loads.cost},
                       {"shared_store_wavefronts", counts->shared_stores.cost},
                       {"global_atomics", counts->global_atomics}};
  }
  if (const auto& speed = check.speed) {
    entry["speedup"] = speed->speedup();
    add_marks(entry, *speed);
    entry["problem"] = speed->shape;
    entry["baseline_ms"] = speed->baseline.ms;
    entry["answer_ms"] = speed->answer.ms;
    entry["spread"] = speed->answer.spread;
    entry["samples"] = speed->answer.samples;
    add_throughput(entry, speed->throughput);
    entry["implausible"] = speed->implausible;
  }
  if (const auto& estimate = check.estimate) {
    entry["estimated_speedup"] = estimate->is_partial() ? Json() : Json(estimate->speedup());
    entry["estimated_for"] = estimate->gpu;
    entry["estimated_range"] = {estimate->lowest, estimate->highest};
    add_marks(entry, *estimate);
    entry["problem"] = estimate->answer.shape;
    entry["bound"] = estimate->answer.bound;
    entry["bound_at"] = text_or_null(estimate->answer.place);
  }
  return entry;
}

Json rung_json(const Rung& rung) {
  if (!rung.speed) return {{"source", rung.source}, {"message", rung.why_unmeasured}};
  return {{"source", rung.source},
          {"baseline_ms", rung.speed->baseline.ms},
          {"ms", rung.speed->answer.ms}};
}

Json benchmark_json(const Benchmark& benchmark) {
  const Speed& speed = *benchmark.speed;
  Json entry{{"id", benchmark.exercise.id},
             {"baseline_ms", speed.baseline.ms},
             {"reference_ms", speed.fastest_reference->ms}};
  if (speed.peer) {
    entry["peer"] = benchmark.exercise.peer_name;
    entry["peer_ms"] = speed.peer->ms;
  } else if (!benchmark.why_unmeasured.empty()) {
    entry["why_no_peer"] = benchmark.why_unmeasured;
  }
  entry["plain_ms"] = speed.plain_reference->ms;
  entry["last_solution_ms"] = speed.answer.ms;  // the tuned one, if there is one
  entry["spread"] = speed.fastest_reference->spread;
  entry["problem"] = speed.shape;
  add_marks(entry, speed);
  add_throughput(entry, benchmark.reference_throughput());
  for (const Rung& rung : benchmark.rungs) entry["rungs"].push_back(rung_json(rung));
  return entry;
}

}  // namespace

std::string result_json(const Result& result) {
  Json checks = Json::array();
  for (const Check& check : result.checks) checks.push_back(check_json(check));
  return json_document({{"schema", kSchema},
                        {"exercise", result.exercise},
                        {"backend", name_of(result.backend)},
                        {"device", device_name(result.device)},
                        {"seed", result.seed},
                        {"status", name_of(result.status())},
                        {"medal", result.earns_gold() ? Json("gold") : Json()},
                        {"needs_review", result.needs_review()},
                        {"checks", checks},
                        {"output", result.output.substr(0, kOutputBytes)},
                        {"repeat", result.repeat_command},
                        {"case", text_or_null(result.only_case)},
                        {"repeat_case", text_or_null(result.case_command)}});
}

std::string list_json(const std::vector<Exercise>& exercises, Standings standings) {
  Json entries = Json::array();
  for (const Exercise& exercise : exercises) {
    const Standing& standing = standings[exercise.id];
    entries.push_back({{"id", exercise.id},
                       {"chapter", exercise.chapter},
                       {"title", exercise.title},
                       {"points", exercise.points},
                       {"state", name_of(standing.state)},
                       {"check_again", standing.is_outdated},
                       {"medal", standing.gold ? Json("gold") : Json()}});
  }
  return json_document({{"schema", kSchema}, {"exercises", entries}});
}

std::string bench_json(const std::vector<Benchmark>& benchmarks) {
  Json measured = Json::array();
  Json skipped = Json::array();
  for (const Benchmark& benchmark : benchmarks) {
    if (benchmark.speed) {
      measured.push_back(benchmark_json(benchmark));
    } else {
      skipped.push_back({{"id", benchmark.exercise.id}, {"message", benchmark.why_unmeasured}});
    }
  }
  return json_document({{"schema", kSchema},
                        {"device", device_name(device_of(benchmarks))},
                        {"exercises", measured},
                        {"skipped", skipped}});
}

std::string error_json(const std::string& message) {
  return json_document({{"schema", kSchema}, {"error", message}});
}

}  // namespace kernelcraft
