#include "learner/selftest/mutants.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kLongestSite = 48;

// FNV leaves texts that differ only at their ends close together, unless it goes on for a while.
std::uint64_t scattered(const std::string& text) {
  return stable_hash(std::to_string(stable_hash(text)) + text);
}

// The changed tokens, with the rest of their line, and as many tokens before as make it unique.
Edit edit_for(const std::string& source, const Code& code, const Change& change) {
  const auto shares_line = [&](std::size_t i) {
    return i < code.size() - 1 && !contains(code.source_of({i, i + 1}), "\n");
  };
  Span found = change.replaced;
  while (shares_line(found.last)) ++found.last;
  const auto is_unique = [&] {
    return source.find(code.source_of(found)) == source.rfind(code.source_of(found));
  };
  while (found.first > 0 && (shares_line(found.first - 1) || !is_unique())) --found.first;
  while (found.last + 1 < code.size() && !is_unique()) ++found.last;

  const std::string_view whole = code.source_of(found);
  const std::string_view part = code.source_of(change.replaced);
  Edit edit{std::string(whole), std::string(whole)};
  edit.replace.replace(part.data() - whole.data(), part.size(), change.replacement);
  return edit;
}

}  // namespace

std::string Mutant::name() const {
  return fmt::format("{}-{:06x}", made_by->name, scattered(label) >> 40);
}

std::vector<Mutant> mutants_of(const Base& base, const std::string& source) {
  const Code code(source);
  std::vector<Mutant> mutants;
  std::map<std::string, int> seen;
  const auto add = [&](const Operator& made_by, const Change& change, std::string_view function) {
    const std::string site = code.spelling(change.site).substr(0, kLongestSite);
    std::string label =
        fmt::format("{}: {}: {}: {}", base.name, function, made_by.name, trim(site));
    if (const int count = ++seen[label]; count > 1) label += fmt::format(" #{}", count);
    const std::string_view part = code.source_of(change.replaced);
    const std::ptrdiff_t offset = part.data() - source.data();
    const std::size_t line = 1 + std::count(source.begin(), source.begin() + offset, '\n');
    std::string text = source;
    text.replace(offset, part.size(), change.replacement);
    mutants.push_back({base, &made_by, label, line, edit_for(source, code, change), text});
  };
  for (std::size_t i = 0; i < code.size(); ++i) {
    // Outside a body, most of what looks like a call or a bound is a declaration.
    const std::string_view function = code.function_at(i).name;
    const bool qualifies =
        code[i] == "volatile" || code[i].starts_with("thread_scope_") || is_option_line(code[i]);
    if (function.empty() && !qualifies) continue;
    for (const auto operators : {ordering_operators(), indexing_operators()}) {
      for (const Operator& each : operators) {
        const std::optional<Change> change = each.change_at(code, i);
        // Where brackets do not match, as between the branches of an #if, a span can run over.
        if (!change || change->replaced.last >= code.size()) continue;
        add(each, *change, function.empty() ? "file" : function);
      }
    }
  }
  return mutants;
}

std::vector<Mutant> mutants_of(const fs::path& root, const Exercise& exercise) {
  std::vector<Mutant> all;
  for (const Base& base : right_answers_of(root, exercise)) {
    std::ranges::move(mutants_of(base, normalize_text(read_file(base.source))),
                      std::back_inserter(all));
  }
  return all;
}

std::uint64_t rank_of(const Mutant& mutant, const std::string& salt) {
  return scattered(salt + mutant.label) / mutant.made_by->weight;
}

}  // namespace kernelcraft
