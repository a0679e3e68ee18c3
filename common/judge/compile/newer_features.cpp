#include "judge/compile/newer_features.hpp"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

Course built_for(Course course, int architecture) {
  course.architectures = {architecture};
  return course;
}

// Not so if nvcc never ran, or was stopped.
bool was_rejected(const Compilation& compilation) {
  return !compilation.succeeded && !compilation.commands.empty() &&
         (contains(compilation.diagnostics, "error") || contains(compilation.diagnostics, "fatal"));
}

}  // namespace

std::string feature_missed_in(const std::string& diagnostics) {
  static const std::regex kError(R"((?:error|fatal) *: *(?:#error )?(.*))");
  static const std::regex kName(
      R"re((?:Feature|Instruction|Modifier|identifier|no member|extern function) ['"]([^'"]+))re");
  static const std::regex kUnsupported(R"((__\w+) is not supported)");
  std::smatch error;
  if (!std::regex_search(diagnostics, error, kError)) return "something new";
  const std::string complaint = error.str(1);
  std::smatch name;
  if (std::regex_search(complaint, name, kName) || std::regex_search(complaint, name, kUnsupported))
    return (name.str(1).starts_with('.') ? "an instruction with " : "") + name.str(1);
  return fmt::format("something of which nvcc says '{}'", complaint);
}

FittedCompilation compile_with_newer_features(
    const Course& course, const std::function<Compilation(const Course&)>& compile) {
  Compilation own = compile(course);
  const int oldest = std::ranges::min(course.architectures);
  if (!was_rejected(own) || oldest >= kGradingCapability) return {std::move(own)};
  // If this fails too, its errors are the ones to fix: none of them is about the GPU's age.
  Compilation graded = compile(built_for(course, kGradingCapability));
  if (!graded.succeeded) return {std::move(graded)};

  int needed = kGradingCapability;
  std::string complaints = own.diagnostics;
  for (const int between : {80, 86, 89}) {
    if (between <= oldest) continue;
    const Compilation attempt = compile(built_for(course, between));
    if (attempt.succeeded) {
      needed = between;
      break;
    }
    complaints = attempt.diagnostics;
  }
  NewerFeature feature{
      kGradingCapability,
      fmt::format("It uses {}, which needs compute capability {}. This machine builds for {}, so "
                  "it was compiled for a newer GPU.",
                  feature_missed_in(complaints), text_of({needed}), text_of({oldest}))};

  // A machine with several GPUs may have one that is new enough.
  if (std::ranges::max(course.architectures) >= needed) {
    const Course newer = course.from_capability({needed});
    if (Compilation fitted = compile(newer); fitted.succeeded) {
      feature.compiled_for = std::ranges::min(newer.architectures);
      return {std::move(fitted), feature};
    }
  }
  return {std::move(graded), feature};
}

}  // namespace kernelcraft
