#pragma once

// Judges the mutants of one exercise, and remembers their fates in the build folder.

#include <cstdint>
#include <optional>
#include <string>

#include "judge/compile/answer.hpp"
#include "learner/selftest/mutants.hpp"

namespace kernelcraft {

// The same in every run, so that a mutant's fate can be repeated.
inline constexpr std::uint64_t kMutantSeed = 1;

enum class Fate {
  not_compiled,
  killed,
  too_slow,   // only efficiency or speed checks failed
  same_code,  // it compiles to what its base does
  undecided,  // it could not be executed here
  passed,
};

struct Outcome {
  Fate fate = Fate::undecided;
  std::string detail{};    // one line
  double seconds = 0;      // that its test took
  std::uint64_t code = 0;  // its code_digest, if it has one
};

class MutantJudge {
 public:
  // The exercise's test, its baseline and the simulator must have been built.
  MutantJudge(const Course& course, const Exercise& exercise, Backend backend);

  // Killing a mutant means something only if its base passes.
  Outcome judge_base(const Base& base) const;
  Outcome judge(const Mutant& mutant, const Outcome& of_base) const;

  // What became of it when it was last judged, whatever has changed since.
  std::optional<Fate> last_fate(const Mutant& mutant) const;

  // Returns a file that `./course check` takes.
  fs::path write_out(const Mutant& mutant) const;

 private:
  Outcome remembered_or_tried(const Base& base, const std::string& text,
                              const Outcome* of_base) const;
  Outcome tried(const Base& base, const std::string& text, const Outcome* of_base) const;
  fs::path memory_of(const std::string& text) const;

  const Course& course_;
  const Exercise& exercise_;
  Backend backend_;
  std::uint64_t inputs_digest_;  // all but the source that a fate depends on
};

}  // namespace kernelcraft
