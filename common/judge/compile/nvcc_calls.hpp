#pragma once

// Turns the course's options, and those that a file asks for, into nvcc's command lines.

#include <string>
#include <vector>

#include "judge/catalog/nvcc_options.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

using Arguments = std::vector<std::string>;

// All names are relative to the folder in which nvcc runs.
struct NvccJob {
  std::string source;
  std::string output;
  Arguments flags{};
  Arguments source_flags{};  // for `source` alone
  std::vector<std::string> further_sources{};
  OptionLines asked{};
};

// One call for a single file. Otherwise one for each file, and one that links them.
std::vector<Arguments> nvcc_calls(const Course& course, const NvccJob& job);

std::string object_of(const std::string& source);
Arguments compiling_call(const Course& course, const OptionLines& asked, const std::string& source,
                         const Arguments& flags);
Arguments linking_call(const Course& course, const OptionLines& asked, const Arguments& inputs,
                       const std::string& output, const Arguments& flags);

// The nvcc to call. If the toolkit is laid out so that -dlto cannot work, this is a link to it
// in a mended layout inside `folder`.
std::string nvcc_for(const Course& course, const OptionLines& asked,
                     const std::filesystem::path& folder);

}  // namespace kernelcraft
