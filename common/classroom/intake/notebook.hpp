#pragma once

#include <map>
#include <string>

#include "base/files.hpp"

namespace kernelcraft {

// The files that a Jupyter or Colab notebook would write with %%writefile, by their paths. Any
// other cell with a kernel in it is "cell N.cu". Throws Refusal if it is no notebook.
std::map<std::string, std::string> files_in_notebook(const fs::path& notebook);

bool is_loose_cell(const std::string& file_name);

}  // namespace kernelcraft
