#pragma once

#include <vector>

#include "classroom/intake/submissions.hpp"

namespace kernelcraft {

// Finds every student's files in `source`. What was in an archive is then in `staging`.
Submissions take_in(const AnswerFinder& finder, const Assignment& assignment,
                    const fs::path& source, bool is_one_submission, const fs::path& staging,
                    const fs::path& out);

// Finds the answers in every submission that `out` holds. Each mark is missing, or waits to be run.
std::vector<HandIn> attempts_in(const fs::path& out, const AnswerFinder& finder,
                                const Assignment& assignment);

// Where an answer and its verdict are kept. Answers that are the same share both.
fs::path keep_answer(const fs::path& out, const std::string& id, const std::string& text,
                     OwnFiles own_files);

}  // namespace kernelcraft
