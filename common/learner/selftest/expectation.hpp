#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"
#include "learner/selftest/tally.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// An answer whose verdict is known.
struct Expectation {
  std::filesystem::path source;
  std::optional<Kind> fails{};                // empty: it must pass
  std::string phrase{};                       // which the failed check's message must contain
  std::optional<std::string> on_simulator{};  // "KIND: PHRASE", where the verdict there differs
  bool needs_all_sizes = false;               // only a large problem shows its fault
  std::optional<std::string> text{};  // of an entry in mistakes.toml, whose `source` is only a name
  bool may_be_slow = false;
  bool is_resized = false;  // so that its verdict is not known: see resized.hpp
  bool is_rung = false;     // of a ladder: it must be right, and may be slow
};

// The solutions, the starter, and the answers under tests/right and tests/wrong. A whole wrong file
// states its verdict in a line "// expect: KIND: PHRASE", and may add a line "// on sim: KIND:
// PHRASE" and a line "// needs all sizes". A right file may have a line "// may be too slow".
std::vector<Expectation> expectations_for(const std::filesystem::path& root,
                                          const Exercise& exercise);

// The file to compile. An entry of mistakes.toml is first written out, into the build folder.
std::filesystem::path file_of(const Course& course, const Exercise& exercise,
                              const Expectation& expected);

// Passed where the result is the expected one, and skipped where this machine cannot tell.
TestOutcome compare(const Result& result, const Expectation& expected);

}  // namespace kernelcraft
