#include "classroom/sandbox/result_store.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/sandbox/exercise_files.hpp"
#include "judge/catalog/catalog.hpp"
#include "model/stored_checks.hpp"

namespace kernelcraft {
namespace {

constexpr int kVerdictSchema = 1;

fs::path path_beside(fs::path answer) { return answer.replace_extension(".json"); }

Result result_from(const Json& json, const fs::path& answer) {
  return {.exercise = json.at("exercise"),
          .source = answer,
          .backend = backend_from(json.at("backend")),
          .device = json.at("device"),
          .seed = json.at("seed"),
          .checks = checks_from(json.at("checks")),
          .output = json.at("output")};
}

}  // namespace

std::string tests_digest(const Course& course, const Exercise& exercise) {
  std::vector<fs::path> files = files_of(exercise);
  for (const char* part : {"model", "ptx", "sim", "harness", "judge"}) {
    files.insert(files.end(), fs::recursive_directory_iterator(course.root / "common" / part), {});
  }
  // The solutions set the gates.
  for (const fs::path& solution : solutions_of(course.root, exercise)) files.push_back(solution);

  std::vector<std::string> digests;
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file)) digests.push_back(digest(read_file(file)));
  }
  std::ranges::sort(digests);
  std::string all;
  for (const std::string& each : digests) all += each;
  return digest(all);
}

std::optional<Result> load_result(const fs::path& answer, const VerdictKey& key) {
  const fs::path path = path_beside(answer);
  if (!fs::exists(path)) return std::nullopt;
  const std::string text = read_file(path);
  try {
    const Json json = parse_stored_json(text);
    if (json.at("schema").get<int>() > kVerdictSchema) {
      throw CourseError(fmt::format("{} was written by a later Kernelcraft.", path.string()));
    }
    if (json.at("answer_digest") != key.answer || json.at("tests_digest") != key.tests)
      return std::nullopt;
    Result result = result_from(json, answer);
    const bool is_whole_pass = result.status() == Status::passed && !result.needs_review();
    if (!is_whole_pass && json.value("limits", "") != key.limits) return std::nullopt;
    return result;
  } catch (const Json::exception&) {
    return std::nullopt;  // it is damaged, and judging the answer again mends it
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

void store_result(const fs::path& answer, const VerdictKey& key, const Result& result) {
  Json json{{"schema", kVerdictSchema},
            {"exercise", result.exercise},
            {"answer_digest", key.answer},
            {"tests_digest", key.tests},
            {"backend", name_of(result.backend)},
            {"device", result.device},
            {"seed", result.seed},
            {"checks", checks_json(result.checks)},
            {"output", result.output.substr(0, kLongestStoredText)}};
  if (!key.limits.empty()) json["limits"] = key.limits;
  write_file(path_beside(answer), json_document(json));
}

}  // namespace kernelcraft
