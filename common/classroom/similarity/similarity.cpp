#include "classroom/similarity/similarity.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/similarity/phrases.hpp"
#include "classroom/similarity/tokens.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

// Fewer phrases than this, about six lines, can agree because there is one natural way to write
// them.
constexpr std::size_t kLeastShared = 80;
constexpr std::size_t kLeastPercent = 70;
// What more answers than this have, and more than a third of all, was probably shown in class.
constexpr std::size_t kLargestGroup = 10;
constexpr std::size_t kMostNamed = 3;

struct Entry {
  const Student* student;
  Mark* mark;
  Phrases own;
  std::string text;  // without white space; empty if it is a supplied file
};

// Against the shorter of the two, so that padding hides nothing. 0 where the match is not close.
std::size_t percent_if_close(std::size_t shared, std::size_t one, std::size_t other) {
  if (shared < kLeastShared) return 0;
  const std::size_t percent = 100 * shared / std::min(one, other);
  return percent >= kLeastPercent ? percent : 0;
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

std::string code_blocks_of(const fs::path& page) {
  const std::string text = fs::exists(page) ? read_file(page) : "";
  std::string code;
  bool is_code = false;
  for (const std::string_view line : split_lines(text)) {
    const bool is_fence = trim(line).starts_with("```");
    if (is_code && !is_fence) code.append(line).push_back('\n');
    is_code = is_code != is_fence;
  }
  return code;
}

// What the course has for one exercise: the code that anyone may copy, and the solutions.
class Originals {
 public:
  Originals(const fs::path& root, const Exercise& exercise)
      : starter_(read_file(exercise.starter())), baseline_(read_file(exercise.baseline())) {
    for (const std::string& text : {starter_, baseline_, code_blocks_of(exercise.lesson()),
                                    code_blocks_of(exercise.task()), join(exercise.hints, "\n")}) {
      given_.add(Phrases(text));
    }
    for (const fs::path& solution : solutions_of(root, exercise)) {
      const std::string text = read_file(solution);
      references_.push_back({solution, without_spaces(text), own_part_of(text)});
    }
  }

  Phrases own_part_of(const std::string& text) const { return Phrases(text, given_); }

  // Empty if it is neither.
  std::string flag_for_supplied(const std::string& text) const {
    const std::vector<std::string_view> tokens = tokens_of(text);
    if (tokens == tokens_of(starter_)) return "This is the starter, with no change to its code.";
    return tokens == tokens_of(baseline_) ? "This is baseline.cu, with no change to its code." : "";
  }

  void compare_with_solutions(const std::string& text, const Phrases& own, Mark& mark) const {
    const auto flag = [&](const Reference& reference, std::string why) {
      mark.for_review.push_back(std::move(why));
      mark.likeness = {"the solution " + reference.file.filename().string(), reference.file};
    };
    const std::string squeezed = without_spaces(text);
    for (const Reference& reference : references_) {
      if (squeezed != reference.squeezed) continue;
      return flag(reference, fmt::format("This is the reference solution {}, comments included.",
                                         reference.file.filename().string()));
    }
    for (const Reference& reference : references_) {
      const std::size_t percent =
          percent_if_close(own.shared_with(reference.own), own.size(), reference.own.size());
      if (percent == 0) continue;
      return flag(
          reference,
          fmt::format("Matches the reference solution {} in {}% of the code that was not supplied.",
                      reference.file.filename().string(), percent));
    }
  }

 private:
  struct Reference {
    fs::path file;
    std::string squeezed;
    Phrases own;
  };

  std::string starter_;
  std::string baseline_;
  Phrases given_;
  std::vector<Reference> references_;
};

struct Match {
  const Entry* entry;
  std::size_t percent;
};

bool are_team_mates(const Entry& one, const Entry& other) {
  return &one == &other ||
         (one.mark->attempt != nullptr && one.mark->attempt == other.mark->attempt);
}

void flag(const Entry& entry, std::vector<Match> matches, bool are_identical) {
  if (matches.empty()) return;
  std::ranges::stable_sort(matches, std::greater(), &Match::percent);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(matches.size(), kMostNamed); ++i) {
    const Student& other = *matches[i].entry->student;
    parts.push_back(are_identical ? name_with_id(other)
                                  : fmt::format("{} ({}%)", other.name, matches[i].percent));
  }
  if (matches.size() > kMostNamed)
    parts.push_back(fmt::format("and {} more", matches.size() - kMostNamed));
  entry.mark->for_review.push_back((are_identical
                                        ? "The file is the same as that of "
                                        : "The code that was not supplied matches that of ") +
                                   join(parts, ", ") + ".");
  const Entry& closest = *matches.front().entry;
  if (are_identical || !entry.mark->likeness)
    entry.mark->likeness = {name_with_id(*closest.student), closest.mark->answer};
}

// However short the answer is, and however many have it.
void flag_identical(const std::vector<Entry>& entries) {
  std::unordered_map<std::string_view, std::vector<const Entry*>> holders;
  for (const Entry& entry : entries) holders[entry.text].push_back(&entry);
  for (const Entry& entry : entries) {
    if (entry.text.empty()) continue;
    std::vector<Match> matches;
    for (const Entry* other : holders[entry.text]) {
      if (!are_team_mates(entry, *other)) matches.push_back({other, 100});
    }
    flag(entry, matches, true);
  }
}

// Through an index from phrase to answers, so that no pair is looked at unless it shares one.
void flag_classmates(const std::vector<Entry>& entries) {
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> holders;
  for (std::uint32_t i = 0; i < entries.size(); ++i) {
    for (const std::uint64_t hash : entries[i].own.hashes()) holders[hash].push_back(i);
  }
  const std::size_t most_holders = std::max(kLargestGroup, entries.size() / 3);
  std::erase_if(holders, [&](const auto& each) { return each.second.size() > most_holders; });
  std::vector<std::size_t> sizes(entries.size());
  for (const auto& [hash, list] : holders) {
    for (const std::uint32_t i : list) ++sizes[i];
  }

  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::vector<std::size_t> shared(entries.size());
    for (const std::uint64_t hash : entries[i].own.hashes()) {
      const auto found = holders.find(hash);
      if (found == holders.end()) continue;
      for (const std::uint32_t other : found->second) ++shared[other];
    }
    std::vector<Match> matches;
    for (std::size_t other = 0; other < entries.size(); ++other) {
      const std::size_t percent = percent_if_close(shared[other], sizes[i], sizes[other]);
      if (percent > 0 && entries[other].text != entries[i].text &&
          !are_team_mates(entries[i], entries[other]))
        matches.push_back({&entries[other], percent});
    }
    flag(entries[i], std::move(matches), false);
  }
}

}  // namespace

void flag_similar(Gradebook& gradebook, const fs::path& course_root) {
  for (std::size_t i = 0; i < gradebook.assignment.exercises.size(); ++i) {
    const Originals originals(course_root, gradebook.assignment.exercises[i].exercise);
    std::vector<Entry> entries;
    for (Grade& grade : gradebook.grades) {
      Mark& mark = grade.marks.at(i);
      if (mark.answer.empty()) continue;
      std::string text = read_file(mark.answer);
      for (const auto& [path, header] : own_files_beside(mark.answer)) text += "\n" + header;
      Phrases own = originals.own_part_of(text);
      const std::string supplied = originals.flag_for_supplied(text);
      if (supplied.empty()) {
        originals.compare_with_solutions(text, own, mark);
      } else {
        mark.for_review.push_back(supplied);
      }
      entries.push_back(
          {&grade.student, &mark, std::move(own), supplied.empty() ? without_spaces(text) : ""});
    }
    flag_identical(entries);
    flag_classmates(entries);
  }
}

}  // namespace kernelcraft
