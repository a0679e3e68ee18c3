#include "model/messages.hpp"

#include "model/json.hpp"

namespace kernelcraft {

KERNELCRAFT_JSON_FIELDS(Timing, ms, spread, samples)
KERNELCRAFT_JSON_FIELDS(Throughput, rate, ceiling, unit)
KERNELCRAFT_JSON_FIELDS(Roofline, bytes, flops, memory_ceiling, arithmetic_ceiling)
KERNELCRAFT_JSON_FIELDS(Speed, shape, baseline, answer, plain_reference, fastest_reference, peer,
                        required, gold, throughput, roofline, implausible, repeats, flips,
                        lowest_speedup, highest_speedup)
KERNELCRAFT_JSON_FIELDS(Check, kind, name, status, message, speed, counts, is_advice, needs_review,
                        excess, estimate)
KERNELCRAFT_JSON_FIELDS(ReferenceSpeedups, plain, fastest)
KERNELCRAFT_JSON_FIELDS(Capability, number, is_exact)
KERNELCRAFT_JSON_FIELDS(Plan, purpose, backend, token, seed, capability, all_sizes, exercise_folder,
                        answer, baseline, references, peer, min_speedup, calibration, repeats,
                        observes, has_newer_feature, only_case, only_size, marks_calls, exhibits,
                        rates, estimate_steps)
KERNELCRAFT_JSON_FIELDS(Event, type, text, checks, observation, stands_alone, estimate)

std::string encode(const Plan& plan) { return json_line(plan); }

Plan decode_plan(std::string_view text) { return parse_json(text).get<Plan>(); }

std::string encode(const Event& event, const std::string& token) {
  return token + json_line(event);
}

std::optional<Event> decode_event(std::string_view line, const std::string& token) {
  // An answer that writes to the channel by accident must not spoil the event that follows.
  const std::size_t start = line.find(token);
  if (start == std::string_view::npos) return std::nullopt;
  try {
    return parse_json(line.substr(start + token.size())).get<Event>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace kernelcraft
