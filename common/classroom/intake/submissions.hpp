#pragma once

// Works out whose files are whose.

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/gradebook.hpp"
#include "classroom/intake/answer_files.hpp"
#include "classroom/intake/inventory.hpp"

namespace kernelcraft {

struct Submission {
  Student sender;
  std::vector<Item> items;  // with paths inside the submission
  Arrival arrival{};
  bool is_stray = false;  // a file that belongs to nobody, and is called by its own name
};

struct Submissions {
  std::string layout;  // "a Canvas download"
  std::vector<Submission> all{};
};

Submissions sort_out(std::vector<Item> items, const std::filesystem::path& source,
                     bool is_one_submission, const Assignment& assignment,
                     const AnswerFinder& finder);

}  // namespace kernelcraft
