#include "learner/selftest/time_log.hpp"

namespace kernelcraft {

void TimeLog::add(const std::string& answer, const Result& result) {
  Json times = Json::array();
  for (const Check& check : result.checks) {
    if (!check.speed) continue;
    const Speed& speed = *check.speed;
    times.push_back({{"problem", speed.shape},
                     {"ms", speed.answer.ms},
                     {"spread", speed.answer.spread},
                     {"baseline_ms", speed.baseline.ms}});
  }
  if (times.empty()) return;
  const std::scoped_lock lock(mutex_);
  document_["device"] = result.device;
  document_["answers"][answer] = std::move(times);
  write_file(file_, json_document(document_));
}

}  // namespace kernelcraft
