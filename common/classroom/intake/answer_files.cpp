#include "classroom/intake/answer_files.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <regex>

#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/intake/notebook.hpp"

namespace kernelcraft {
namespace {

// Why one file is preferred to another, the weightiest first.
constexpr std::array kReasons{"it defines the exercise's function",
                              "it is not the unchanged starter",
                              "it is not a backup",
                              "its name or its folder has the exercise's in it",
                              "it was uploaded later",
                              "it has the higher number",
                              "its name says that it is the later one",
                              "it was saved later",
                              "its name is the exercise's",
                              "it is a .cu file"};
constexpr std::size_t kFirmReasons = 3;

bool has_word(const std::string& stem, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) {
    return contains("-" + stem + "-", fmt::format("-{}-", word));
  });
}

std::string declared_function(const std::string& header) {
  static const std::regex kDeclaration(R"(^[A-Za-z][\w:<>\*& ]*[ \*&](\w+)\()");
  std::string name;
  for (const std::string_view line : split_lines(header)) {
    std::match_results<std::string_view::const_iterator> match;
    if (std::regex_search(line.begin(), line.end(), match, kDeclaration)) name = match[1];
  }
  return name;
}

bool has_function(const std::string& text, const std::string& name) {
  if (name.empty()) return false;
  for (std::size_t at = 0; (at = text.find(name, at + 1)) != std::string::npos;) {
    const auto before = static_cast<unsigned char>(text[at - 1]);
    const std::size_t after = text.find_first_not_of(" \t\n", at + name.size());
    const bool is_whole_word = std::isalnum(before) == 0 && before != '_';
    if (is_whole_word && after != std::string::npos && text[after] == '(') return true;
  }
  return false;
}

bool is_in_course(const std::vector<std::string>& path) {
  for (std::size_t i = 0; i + 2 < path.size(); ++i) {
    const std::string& next = path[i + 1];
    const bool is_chapter =
        next.size() > 3 && std::isdigit(static_cast<unsigned char>(next[0])) != 0 && next[2] == '-';
    if ((path[i] == "solutions" || path[i] == "chapters") && is_chapter) return true;
    if (path[i] == "tests" &&
        (next == "right" || next == "wrong" || next == "cli" || next == "learner"))
      return true;
    if (path[i] == "common" && (next == "harness" || next == "sim")) return true;
  }
  return false;
}

// A platform drops folders, and gives a file that is uploaded again a number.
std::optional<std::string> own_file_among(const std::vector<Item>& items, const Item& answer,
                                          const fs::path& wanted) {
  const auto plain_name = [](const fs::path& name) {
    const std::optional<SourceName> plain = source_name(name.stem().string() + ".cu");
    return (plain ? plain->stem : "") + name.extension().string();
  };
  const fs::path beside = fs::path(join(answer.path, "/")).parent_path() / wanted;
  const Item* best = nullptr;
  const auto merit = [&](const Item& item) {
    return std::pair(item.attachment, join(item.path, "/") == beside);
  };
  for (const Item& item : items) {
    if (item.content.empty() || &item == &answer || is_in_course(item.path)) continue;
    const bool is_loose = item.path.size() == 1 && answer.path.size() == 1;
    const bool fits = merit(item).second || (is_loose && item.attachment > 0 &&
                                             plain_name(item.path.back()) == plain_name(wanted));
    if (fits && (best == nullptr || merit(item) > merit(*best))) best = &item;
  }
  return best == nullptr ? std::nullopt : std::optional(read_source(best->content));
}

std::string without_dashes(std::string text) {
  std::erase(text, '-');
  return text;
}

}  // namespace

struct AnswerFinder::Candidate {
  std::array<long, kReasons.size()> merits;
  const Item* item;
  std::string text;
};

bool is_courses_own(const Item& item) {
  return is_in_course(item.path) && item.path.back() != "starter.cu";
}

AnswerFinder::AnswerFinder(const std::vector<Exercise>& exercises) {
  for (const Exercise& exercise : exercises) {
    known_[exercise.id] = {declared_function(read_file(exercise.folder / "api.hpp")),
                           normalize_text(read_file(exercise.starter()))};
  }
}

std::optional<AnswerFinder::Candidate> AnswerFinder::weigh(const Item& item,
                                                           const std::string& id) const {
  const std::optional<SourceName> name = source_name(item.path.back());
  if (!name || item.content.empty()) return std::nullopt;
  const bool is_in_its_folder = item.path.size() > 1 && lower_case(item.path.end()[-2]) == id;
  const bool is_supplied = is_in_course(item.path);
  if (is_supplied && !(is_in_its_folder && name->stem == "starter")) return std::nullopt;

  const Known& exercise = known_.at(id);
  std::string text = read_source(item.content);
  const bool is_starter = trim(text) == trim(exercise.starter);
  const bool defines_it = has_function(text, exercise.function);
  const bool is_named = without_dashes(name->stem) == without_dashes(id);
  const bool is_hinted = is_in_its_folder || contains("-" + name->stem + "-", "-" + id + "-");
  const bool is_cu = contains(lower_case(item.path.back()), ".cu");
  if (is_supplied && is_starter) return std::nullopt;
  if (!defines_it && !(is_cu && (is_named || is_hinted))) return std::nullopt;
  if (!is_cu && !contains(text, "__global__") && !is_named) return std::nullopt;  // notes about it
  if (const auto other = known_.find(name->stem); !is_named && other != known_.end()) {
    if (!defines_it || has_function(text, other->second.function)) return std::nullopt;
  }

  const bool is_backup = is_supplied || std::ranges::count(item.path, "backups") > 0 ||
                         has_word(name->stem, {"old", "orig", "bak", "backup"});
  const bool says_later = has_word(name->stem, {"final", "fixed", "new", "latest", "v2", "v3"});
  return Candidate{{defines_it, !is_starter, !is_backup, is_named || is_hinted, item.attachment,
                    name->copy, says_later, item.saved, is_named, is_cu},
                   &item,
                   std::move(text)};
}

std::optional<ChosenFile> AnswerFinder::choose(const std::vector<Item>& items,
                                               const std::string& id) const {
  std::optional<Candidate> best;
  std::optional<Candidate> second;  // the best of those with another text
  for (const Item& item : items) {
    std::optional<Candidate> next = weigh(item, id);
    if (!next) continue;
    if (!best || next->merits > best->merits) std::swap(best, next);
    if (next && next->text != best->text && (!second || next->merits > second->merits)) {
      second = std::move(next);
    }
  }
  if (!best) return std::nullopt;

  ChosenFile chosen{join(best->item->path, "/"), best->text, ""};
  const std::string name = lower_case(best->item->path.back());
  chosen.is_guess = is_loose_cell(name) || (name.ends_with(".txt") && !contains(name, ".cu"));
  chosen.own_files = own_files(
      chosen.text, [&](const fs::path& path) { return own_file_among(items, *best->item, path); });
  if (second && second->text != best->text) {
    const auto decisive = static_cast<std::size_t>(
        std::ranges::mismatch(best->merits, second->merits).in1 - best->merits.begin());
    chosen.why = fmt::format("{} was taken rather than {}, because {}.", chosen.submitted_as,
                             join(second->item->path, "/"),
                             decisive < kReasons.size() ? kReasons.at(decisive) : "it comes first");
    chosen.is_doubtful = decisive >= kFirmReasons;
  }
  return chosen;
}

bool AnswerFinder::is_unaccounted(const Item& item) const {
  if (item.is_folder || !item.refusal.empty() || is_in_course(item.path)) return false;
  const std::string& name = item.path.back();
  if (item.content.empty()) return !is_harmless_name(name);
  if (const auto named = source_name(fs::path(name).replace_extension("cu"));
      is_header_name(name) && named && is_exercise(named->stem)) {
    return true;
  }
  const auto is_an_answer = [&](const auto& each) { return weigh(item, each.first).has_value(); };
  return contains(read_source(item.content), "__global__") &&
         std::ranges::none_of(known_, is_an_answer);
}

}  // namespace kernelcraft
