#pragma once

// The one rule for what belongs to an answer: its source, and the files in or below the source's
// folder that it includes with #include "NAME", directly or not. `check` accepts no others,
// `submit` hands these in, and `grade` looks for these.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/files.hpp"

namespace kernelcraft {

inline constexpr std::size_t kMostOwnFiles = 100;

// Their texts, by their paths from the source's folder.
using OwnFiles = std::map<fs::path, std::string>;

// `text_of` gives the text of a path, if there is such a file.
OwnFiles own_files(const std::string& source_text,
                   const std::function<std::optional<std::string>(const fs::path&)>& text_of);

OwnFiles own_files_beside(const fs::path& source);

// The names in a text's lines of the form #include "NAME".
std::vector<std::string> quoted_includes(std::string_view text);

// As UTF-8 with LF. Of a file that is too large for an answer, enough to be refused as that.
std::string read_source(const fs::path& file);

}  // namespace kernelcraft
