#pragma once

// OUT/submissions: everything that was ever handed in. A submission's file is named after its
// content, so the folder is the same in whatever order, and however often, the batches are graded.

#include <map>
#include <vector>

#include "classroom/intake/submissions.hpp"

namespace kernelcraft {

// `source` is where they were found. One that was there before under another name is replaced.
void store_submissions(const fs::path& out, const fs::path& source, std::vector<Submission> batch);

// By their senders' names. Throws CourseError for a file that is damaged.
std::vector<Submission> load_submissions(const fs::path& out);

// A folder below `parent` that holds exactly these files, made if there is none.
fs::path folder_with(const fs::path& parent, const std::map<fs::path, std::string>& files);

}  // namespace kernelcraft
