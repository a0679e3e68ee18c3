#include "model/stored_checks.hpp"

#include <stdexcept>

#include "model/json.hpp"

namespace kernelcraft {
namespace {

Json timing_json(const Timing& timing) {
  return {{"ms", timing.ms}, {"spread", timing.spread}, {"samples", timing.samples}};
}

Timing timing_from(const Json& json) {
  return {json.at("ms"), json.at("spread"), json.at("samples")};
}

Json check_json(const Check& check) {
  Json json{
      {"kind", name_of(check.kind)},     {"name", check.name},
      {"status", name_of(check.status)}, {"message", check.message.substr(0, kLongestStoredText)},
      {"advice", check.is_advice},       {"needs_review", check.needs_review}};
  if (check.speed) json["speed"] = speed_json(*check.speed);
  if (check.excess) json["excess"] = *check.excess;
  if (check.estimate) json["estimate"] = *check.estimate;
  return json;
}

template <class Enum>
Enum named(const Json& name, std::initializer_list<Enum> values) {
  for (const Enum value : values) {
    if (name.get<std::string>() == name_of(value)) return value;
  }
  throw std::invalid_argument(json_line(name));
}

Check check_from(const Json& json) {
  Check check{.kind = named(json.at("kind"), {Kind::build, Kind::correctness, Kind::safety,
                                              Kind::efficiency, Kind::speed}),
              .name = json.at("name"),
              .status = status_from(json.at("status")),
              .message = json.at("message"),
              .is_advice = json.at("advice"),
              .needs_review = json.at("needs_review")};
  if (json.contains("speed")) check.speed = speed_from(json.at("speed"));
  if (json.contains("excess")) check.excess = json.at("excess");
  if (json.contains("estimate")) check.estimate = json.at("estimate").get<Estimate>();
  return check;
}

}  // namespace

Json speed_json(const Speed& speed) {
  Json json{{"problem", speed.shape},
            {"baseline", timing_json(speed.baseline)},
            {"answer", timing_json(speed.answer)},
            {"implausible", speed.implausible}};
  if (speed.required) json["required"] = *speed.required;
  if (speed.gold) json["gold"] = *speed.gold;
  if (const auto& rate = speed.throughput) {
    json["throughput"] = {{"rate", rate->rate}, {"ceiling", rate->ceiling}, {"unit", rate->unit}};
  }
  if (const auto& roof = speed.roofline) {
    json["roofline"] = {{"bytes", roof->bytes},
                        {"flops", roof->flops},
                        {"memory_ceiling", roof->memory_ceiling},
                        {"arithmetic_ceiling", roof->arithmetic_ceiling}};
  }
  return json;
}

Speed speed_from(const Json& json) {
  Speed speed;
  speed.shape = json.at("problem");
  speed.baseline = timing_from(json.at("baseline"));
  speed.answer = timing_from(json.at("answer"));
  speed.implausible = json.at("implausible");
  if (json.contains("required")) speed.required = json.at("required");
  if (json.contains("gold")) speed.gold = json.at("gold");
  if (const auto rate = json.find("throughput"); rate != json.end()) {
    speed.throughput = Throughput{rate->at("rate"), rate->at("ceiling"), rate->at("unit")};
  }
  if (const auto roof = json.find("roofline"); roof != json.end()) {
    speed.roofline = Roofline{roof->at("bytes"), roof->at("flops"), roof->at("memory_ceiling"),
                              roof->at("arithmetic_ceiling")};
  }
  return speed;
}

Json checks_json(const std::vector<Check>& checks) {
  Json json = Json::array();
  for (const Check& check : checks) json.push_back(check_json(check));
  return json;
}

std::vector<Check> checks_from(const Json& json) {
  std::vector<Check> checks;
  for (const Json& each : json) checks.push_back(check_from(each));
  return checks;
}

Backend backend_from(const Json& name) { return named(name, {Backend::gpu, Backend::sim}); }

Status status_from(const Json& name) {
  return named(name, {Status::passed, Status::failed, Status::skipped});
}

}  // namespace kernelcraft
