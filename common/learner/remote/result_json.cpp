#include "learner/remote/result_json.hpp"

#include "base/error.hpp"
#include "model/json.hpp"
#include "model/messages.hpp"

namespace kernelcraft {

KERNELCRAFT_JSON_FIELDS(FailedCall, test_case, size, stands_alone)
KERNELCRAFT_JSON_FIELDS(Result, exercise, backend, device, why_no_gpu, seed, only_case, only_size,
                        failed_call, output)

// The checks travel as they do from a test process.
Json sent_result(const Result& result) {
  Json json = result;
  json["checks"] = encode({Event::Type::observed, "", result.checks, result.observation}, "");
  return json;
}

Result received_result(const Json& json) {
  Result result = json.get<Result>();
  const std::optional<Event> event = decode_event(json.at("checks").get<std::string>(), "");
  if (!event) throw CourseError("The host's verdict cannot be read.");
  result.checks = event->checks;
  result.observation = event->observation;
  return result;
}

}  // namespace kernelcraft
