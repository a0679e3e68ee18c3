#pragma once

// Keeps text from outside as text in the files that a class gets. All of these start from clean().

#include <string>
#include <string_view>
#include <vector>

#include "base/markup.hpp"

namespace kernelcraft::returns {

// At most `most_bytes` of clean text, and a line that says so if there was more.
std::string shortened(std::string_view text, std::size_t most_bytes);

// For a line or a table's cell of Markdown.
std::string markdown(std::string_view text);

// A row of a CSV file. What a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_row(const std::vector<std::string>& cells);

}  // namespace kernelcraft::returns
