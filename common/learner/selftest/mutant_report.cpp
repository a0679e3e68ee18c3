#include "learner/selftest/mutant_report.hpp"

#include <fmt/format.h>

namespace kernelcraft {
namespace {

// After the first come the fates, in their order, and then the survivors that have a reason.
constexpr std::array kColumns{"made",      "not compiled", "killed",    "killed as slow",
                              "same code", "undecided",    "surviving", "equivalent"};
constexpr std::array<std::size_t, kColumns.size()> kShownOrder{0, 1, 2, 3, 4, 7, 5, 6};

std::string advice_on_survivor(const Mutant& mutant) {
  return fmt::format(
      "It passes every check. If it is wrong, improve the test, and keep it in mistakes.toml:\n\n"
      "[[wrong]]\nname = \"{}\"\nwhy = \"\"\nbase = \"{}\"\nexpect = \"KIND: PHRASE\"\n{}\n"
      "If it is right, say why:\n\n[[equivalent]]\nwhy = \"\"\nmutants = [{}]\n",
      mutant.name(), mutant.base.name, as_toml(mutant.edit), toml_quoted(mutant.label));
}

}  // namespace

TestOutcome test_outcome_for(const Mutant& mutant, const Outcome& outcome,
                             const std::optional<std::string>& why_equivalent) {
  switch (outcome.fate) {
    case Fate::not_compiled:
      return {Status::skipped, "It does not compile: " + outcome.detail};
    case Fate::undecided:
      return {Status::skipped, outcome.detail};
    case Fate::same_code:
      return {Status::passed, "compiles to the same code"};
    case Fate::passed:
      if (why_equivalent) return {Status::passed, "is recorded as equivalent"};
      return {Status::failed, advice_on_survivor(mutant)};
    case Fate::killed:
    case Fate::too_slow:
      break;
  }
  if (!why_equivalent) return {Status::passed, "fails " + outcome.detail};
  return {Status::failed,
          fmt::format("It fails {}\nBut mistakes.toml calls it equivalent: {}\nEither that record "
                      "or the check is wrong.",
                      outcome.detail, *why_equivalent)};
}

void MutantCounts::add(const Mutant& mutant, Fate fate, bool is_recorded) {
  const std::scoped_lock lock(mutex_);
  const std::size_t column = fate == Fate::passed && is_recorded
                                 ? kColumns.size() - 1
                                 : 1 + static_cast<std::size_t>(fate);
  for (Row* row : {&rows_[mutant.made_by->name], &total_}) {
    ++row->front();
    ++row->at(column);
  }
}

std::string MutantCounts::table() const {
  std::string text = fmt::format("  {:14}", "operator");
  for (const std::size_t i : kShownOrder) text += fmt::format("  {}", kColumns.at(i));
  const auto add_row = [&](const std::string& name, const Row& row) {
    text += fmt::format("\n  {:14}", name);
    for (const std::size_t i : kShownOrder) {
      text += fmt::format("  {:{}}", row.at(i), std::string_view(kColumns.at(i)).size());
    }
  };
  for (const auto& [name, row] : rows_) add_row(name, row);
  add_row("total", total_);
  return text + "\n";
}

}  // namespace kernelcraft
