#include "judge/compile/answer.hpp"

#include "base/text.hpp"
#include "judge/compile/rules.hpp"

namespace kernelcraft {

Capability Answer::needs(const Exercise& exercise) const {
  if (newer_feature) return {newer_feature->compiled_for};
  return exercise.capability;
}

Answer compile_without_rules(const Course& course, const Exercise& exercise, const fs::path& source,
                             const CompileOptions& options) {
  auto [compilation, newer_feature] = compile_with_newer_features(
      course.from_capability(exercise.capability),
      [&](const Course& target) { return compile_module(target, exercise, source, options); });
  Check check{Kind::build, compilation.failed_to_link ? "links" : "compiles",
              compilation.succeeded ? Status::passed : Status::failed, compilation.diagnostics};
  if (newer_feature) check.message = trim(newer_feature->explanation + "\n" + check.message);
  return {source, std::move(compilation), {check}, newer_feature};
}

Answer compile_answer(const Course& course, const Exercise& exercise, const fs::path& source,
                      const CompileOptions& options) {
  Answer answer = compile_without_rules(course, exercise, source, options);
  if (answer.can_run())
    answer.checks.push_back(check_rules(course, exercise, source, answer.compilation));
  return answer;
}

}  // namespace kernelcraft
