#include "judge/run/calibration.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr int kCalibrationSchema = 1;

ReferenceSpeedups speedups_in(const Json& entry) {
  const ReferenceSpeedups speedups{entry.at("plain"), entry.at("fastest")};
  if (!(speedups.plain > 0 && speedups.fastest > 0)) throw CourseError("a speedup is not positive");
  return speedups;
}

Json read_document(const fs::path& path) {
  if (!fs::exists(path)) return {{"schema", kCalibrationSchema}, {"devices", Json::object()}};
  const std::string text = read_file(path);
  try {
    Json document = parse_stored_json(text);
    if (document.at("schema").get<int>() > kCalibrationSchema)
      throw CourseError("it is from a later Kernelcraft");
    for (const auto& [device, exercises] :
         document.at("devices").get_ref<const Json::object_t&>()) {
      for (const auto& [id, entry] : exercises.get_ref<const Json::object_t&>()) speedups_in(entry);
    }
    return document;
  } catch (const std::exception& error) {
    throw CourseError(fmt::format(
        "{} cannot be read: {}.\nFetch it again from where you got the course, or move it away "
        "and run ./course calibrate.",
        path.string(), without_error_code(error.what())));
  }
}

}  // namespace

fs::path calibration_path(const fs::path& root) { return root / "calibration.json"; }

CalibratedSpeedups read_calibration(const fs::path& root, const std::string& exercise) {
  const Json document = read_document(calibration_path(root));
  CalibratedSpeedups by_device;
  for (const auto& [device, exercises] : document["devices"].items()) {
    if (exercises.contains(exercise)) by_device[device] = speedups_in(exercises[exercise]);
  }
  return by_device;
}

void store_calibration(const fs::path& root, const std::string& device,
                       const std::map<std::string, ReferenceSpeedups>& by_exercise) {
  Json document = read_document(calibration_path(root));
  for (const auto& [id, speedups] : by_exercise) {
    document["devices"][device][id] = {{"plain", speedups.plain}, {"fastest", speedups.fastest}};
  }
  write_file(calibration_path(root), json_document(document));
}

}  // namespace kernelcraft
