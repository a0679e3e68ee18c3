#include "protocol/messages.hpp"

#include "protocol/json.hpp"

namespace kernelcraft {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, ms, spread, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Throughput, rate, ceiling, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roofline, bytes, flops, memory_ceiling, arithmetic_ceiling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speed, shape, baseline, answer, plain_reference,
                                   fastest_reference, peer, required, gold, throughput, roofline,
                                   implausible, repeats, flips, lowest_speedup, highest_speedup)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, kind, name, status, message, speed, counts, is_advice,
                                   needs_review, excess)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReferenceSpeedups, plain, fastest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Capability, number, is_exact)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, purpose, backend, token, seed, capability, all_sizes,
                                   exercise_folder, answer, baseline, references, peer, min_speedup,
                                   calibration, repeats, observes, has_newer_feature, only_case,
                                   exhibits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Event, type, text, checks, observation)

namespace {

// A message may quote an answer's own text, which need not be UTF-8.
std::string one_line(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

std::string encode(const Plan& plan) { return one_line(plan); }

Plan decode_plan(std::string_view text) { return json::parse(text).get<Plan>(); }

std::string encode(const Event& event, const std::string& token) { return token + one_line(event); }

std::optional<Event> decode_event(std::string_view line, const std::string& token) {
  // An answer that writes to the channel by accident must not spoil the event that follows.
  const std::size_t start = line.find(token);
  if (start == std::string_view::npos) return std::nullopt;
  try {
    return json::parse(line.substr(start + token.size())).get<Event>();
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace kernelcraft
