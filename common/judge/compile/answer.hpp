#pragma once

#include <vector>

#include "judge/compile/newer_features.hpp"
#include "judge/compile/nvcc.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// A source file after the checks that need no test process.
struct Answer {
  fs::path source;
  Compilation compilation;
  std::vector<Check> checks;
  std::optional<NewerFeature> newer_feature{};

  // What a GPU must offer to run it.
  Capability needs(const Exercise& exercise) const;

  bool can_run() const { return checks.back().status == Status::passed; }
};

Answer compile_answer(const Course& course, const Exercise& exercise, const fs::path& source,
                      const CompileOptions& options = {});

// For tools: an answer that breaks a rule can still be looked at.
Answer compile_without_rules(const Course& course, const Exercise& exercise, const fs::path& source,
                             const CompileOptions& options = {});

}  // namespace kernelcraft
