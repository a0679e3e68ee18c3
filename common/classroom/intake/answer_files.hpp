#pragma once

// Decides which of a student's files is the answer to an exercise.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "classroom/intake/inventory.hpp"
#include "judge/catalog/exercise.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {

struct ChosenFile {
  std::string submitted_as;
  std::string text;          // as UTF-8 with LF
  std::string why;           // empty where there was no choice to make
  bool is_doubtful = false;  // another file could as well have been meant
  bool is_guess = false;  // a notebook's cell or a text file, which may have more than code in it
  OwnFiles own_files{};
};

// Some students hand in their whole copy of the course. Only its starters can be their work.
bool is_courses_own(const Item& item);

class AnswerFinder {
 public:
  // All of the course's, so that one exercise's file is not taken for another's.
  explicit AnswerFinder(const std::vector<Exercise>& exercises);

  bool is_exercise(const std::string& name) const { return known_.contains(name); }

  std::optional<ChosenFile> choose(const std::vector<Item>& items, const std::string& id) const;

  // Whether a file that is no exercise's answer may yet hold one, as a PDF, a header or a
  // misnamed kernel may.
  bool is_unaccounted(const Item& item) const;

 private:
  struct Known {
    std::string function;  // the last that api.hpp declares
    std::string starter;
  };
  struct Candidate;
  std::optional<Candidate> weigh(const Item& item, const std::string& id) const;

  std::map<std::string, Known> known_;
};

}  // namespace kernelcraft
