#pragma once

// An exercise's tests/wrong/ID/mistakes.toml: wrong answers as exact replacements in another
// answer, and the mutants that are known to be right.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// An answer in which mistakes can be made.
struct Base {
  std::string name;  // "solution", "tuned", "right/NAME", "starter" or "baseline"
  fs::path source;
};

struct Edit {
  std::string find;  // occurs exactly once
  std::string replace;
};

struct WrongAnswer {
  std::string name;
  std::string text;                           // the whole source, with the edits made
  std::string verdict;                        // "KIND: PHRASE"
  std::optional<std::string> on_simulator{};  // the same, where the verdict there differs
  bool needs_all_sizes = false;
};

struct Equivalent {
  std::string mutant;  // its label
  std::string why;
};

struct Mistakes {
  std::vector<WrongAnswer> wrong;
  std::vector<Equivalent> equivalent;
};

// The .cu files in a folder that need not exist, by name.
std::vector<fs::path> sources_in(const fs::path& folder);

// The solutions, and the files under tests/right.
std::vector<Base> right_answers_of(const fs::path& root, const Exercise& exercise);

fs::path mistakes_file(const fs::path& root, const Exercise& exercise);

// None if there is no such file. An edit that does not apply is an error that names its entry.
Mistakes read_mistakes(const fs::path& root, const Exercise& exercise);

// An edit as mistakes.toml holds it.
std::string as_toml(const Edit& edit);

// A text in quotes, from which TOML reads exactly that text.
std::string toml_quoted(const std::string& text);

}  // namespace kernelcraft
