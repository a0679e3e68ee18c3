#include "learner/selftest/mutant_judge.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/backends.hpp"
#include "learner/selftest/code_digest.hpp"

namespace kernelcraft {
namespace {

std::string digests_of(const std::set<fs::path>& files) {
  std::string digests;
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file)) digests += fmt::format("{:x} ", stable_hash(read_file(file)));
  }
  return digests;
}

// The runner, the toolchain and the simulator.
std::string course_digests(const Course& course) {
  std::set<fs::path> files{course.build_dir / "kernelcraft", course.build_dir / "course.json"};
  for (const auto& entry : fs::directory_iterator(course.build_dir / "common/sim")) {
    if (contains(entry.path().filename().string(), ".so") && !entry.is_symlink())
      files.insert(entry);
  }
  return digests_of(files);
}

// The harness is linked into the test program.
std::uint64_t inputs_digest_of(const Course& course, const Exercise& exercise) {
  static const std::string shared = course_digests(course);
  std::set<fs::path> files{course.build_dir / test_target(exercise)};
  for (const fs::path& folder : {exercise.folder, exercise.folder.parent_path() / "support"}) {
    if (fs::exists(folder)) files.insert(fs::recursive_directory_iterator(folder), {});
  }
  files.erase(exercise.task());
  return stable_hash(fmt::format("{} {}{}", kMutantSeed, shared, digests_of(files)));
}

std::string in_short(const std::string& text) {
  constexpr std::size_t kLongest = 90;
  const std::string line = printable(replace_all(text, "\n", " "));
  return line.size() <= kLongest ? line : line.substr(0, line.rfind(' ', kLongest)) + " ...";
}

Outcome outcome_of(const Result& result) {
  if (result.status() == Status::passed) return {Fate::passed};
  if (result.status() == Status::skipped) return {Fate::undecided, in_short(result.why_skipped())};
  // The checks are sorted by kind, and these two kinds come last.
  const Check& failure = *result.first_failure();
  const bool is_slow = failure.kind == Kind::efficiency || failure.kind == Kind::speed;
  return {is_slow ? Fate::too_slow : Fate::killed,
          fmt::format("{}: {}", name_of(failure.kind), in_short(failure.message))};
}

// An endless loop should not cost a minute. One call of a mutant still gets several times what the
// whole test of its base took.
Exercise with_less_patience(Exercise exercise, const Outcome& of_base) {
  constexpr double kSimulatorAllowance = 6;  // by which the runner multiplies the limit
  const double seconds = 5 + 4 * of_base.seconds;
  exercise.call_seconds = std::min(exercise.call_seconds, seconds / kSimulatorAllowance);
  return exercise;
}

struct Memory {
  std::uint64_t inputs_digest = 0;
  Outcome outcome;
};

std::optional<Memory> recall(const fs::path& path) {
  std::ifstream file(path);
  Memory memory;
  int fate = 0;
  file >> memory.inputs_digest >> fate >> memory.outcome.seconds >> memory.outcome.code;
  if (!std::getline(file.ignore(), memory.outcome.detail)) return std::nullopt;
  if (fate < 0 || fate > static_cast<int>(Fate::passed)) return std::nullopt;
  memory.outcome.fate = static_cast<Fate>(fate);
  return memory;
}

}  // namespace

MutantJudge::MutantJudge(const Course& course, const Exercise& exercise, Backend backend)
    : course_(course),
      exercise_(exercise),
      backend_(backend),
      inputs_digest_(inputs_digest_of(course, exercise)) {}

Outcome MutantJudge::judge_base(const Base& base) const {
  return remembered_or_tried(base, normalize_text(read_file(base.source)), nullptr);
}

Outcome MutantJudge::judge(const Mutant& mutant, const Outcome& of_base) const {
  return remembered_or_tried(mutant.base, mutant.text, &of_base);
}

std::optional<Fate> MutantJudge::last_fate(const Mutant& mutant) const {
  const std::optional<Memory> memory = recall(memory_of(mutant.text));
  if (!memory) return std::nullopt;
  return memory->outcome.fate;
}

fs::path MutantJudge::write_out(const Mutant& mutant) const {
  fs::path file = course_.build_dir / "mutants" / exercise_.id / (mutant.name() + ".cu");
  write_file(file, mutant.text);
  return file;
}

fs::path MutantJudge::memory_of(const std::string& text) const {
  return course_.build_dir / "mutants" / exercise_.id / name_of(backend_) /
         fmt::format("{:016x}", stable_hash(text));
}

Outcome MutantJudge::remembered_or_tried(const Base& base, const std::string& text,
                                         const Outcome* of_base) const {
  const std::optional<Memory> memory = recall(memory_of(text));
  if (memory && memory->inputs_digest == inputs_digest_) return memory->outcome;
  Outcome outcome = tried(base, text, of_base);
  // What kept a base from passing may lie with the machine, and be gone next time.
  if (of_base != nullptr || outcome.fate == Fate::passed) {
    write_file(memory_of(text),
               fmt::format("{} {} {} {} {}\n", inputs_digest_, static_cast<int>(outcome.fate),
                           outcome.seconds, outcome.code, outcome.detail));
  }
  return outcome;
}

Outcome MutantJudge::tried(const Base& base, const std::string& text,
                           const Outcome* of_base) const {
  // Under the name of its base, because that name is part of the compiled code.
  const TempDir folder;
  const fs::path file = folder.path() / base.source.filename();
  write_file(file, text);
  const Answer answer = compile_answer(course_, exercise_, file);
  if (!answer.compilation.succeeded) {
    const std::string& errors = answer.compilation.diagnostics;
    const std::size_t error = errors.find("error");
    return {Fate::not_compiled, in_short(errors.substr(error == std::string::npos ? 0 : error))};
  }
  const std::optional<std::uint64_t> code = code_digest(answer.compilation);
  if (of_base != nullptr && code == of_base->code) return {Fate::same_code};

  // A GPU is timed, so it takes one at a time.
  static std::mutex gpu;
  std::unique_lock turn(gpu, std::defer_lock);
  if (backend_ == Backend::gpu) turn.lock();
  const bool hurries = of_base != nullptr && backend_ == Backend::sim;
  Judging judging;
  judging.seed = kMutantSeed;
  judging.is_built = backend_ == Backend::sim;
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome =
      outcome_of(judge_fully(course_, hurries ? with_less_patience(exercise_, *of_base) : exercise_,
                             answer, backend_, judging));
  outcome.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  outcome.code = code.value_or(0);
  return outcome;
}

}  // namespace kernelcraft
