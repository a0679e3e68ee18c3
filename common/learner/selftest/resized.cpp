#include "learner/selftest/resized.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include <fmt/format.h>

#include "base/files.hpp"
#include "judge/catalog/catalog.hpp"

namespace kernelcraft {
namespace {

struct Resizing {
  const char* constants;
  int divisor;
  int smallest;
};

constexpr std::array<Resizing, 3> kResizings{
    {{"kThreads|kThreadsPerBlock", 8, 32},
     {"kWarps|kBlockRows", 8, 1},
     {"kTileY|kOwn|kItems|kRounds|kBlocksPerSm|kEntriesPerBlock", 4, 1}}};

}  // namespace

std::vector<Expectation> resized_answers(const fs::path& root, const Exercise& exercise) {
  const std::vector<fs::path> solutions = solutions_of(root, exercise);
  if (!exercise.is_timed || solutions.empty()) return {};
  const std::string text = read_file(solutions.front());
  std::vector<Expectation> answers;
  for (const auto& [constants, divisor, smallest] : kResizings) {
    const std::regex definition(fmt::format(R"((constexpr \w+ ({}) = )(\d+);)", constants));
    std::smatch found;
    if (!std::regex_search(text, found, definition)) continue;
    const int size = std::max(std::stoi(found[3]) / divisor, smallest);
    const std::string name = fmt::format("{}-{}-{}", exercise.id, found.str(2), size);
    answers.push_back({.source = solutions.front().parent_path() / name,
                       .text = fmt::format("{}{}{};{}", found.prefix().str(), found.str(1), size,
                                           found.suffix().str()),
                       .is_resized = true});
  }
  return answers;
}

}  // namespace kernelcraft
