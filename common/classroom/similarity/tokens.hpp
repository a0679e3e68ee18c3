#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// The words, numbers, strings and signs of C++ text, which need not compile. Comments and #include
// lines are left out, but not the "// nvcc:" lines that hold an answer's options.
std::vector<std::string_view> tokens_of(std::string_view text);

// The same text with the same lines, but no comments.
std::string without_comments(std::string_view text);

// Whether the author chose this token, unlike a keyword or a name of CUDA's.
bool is_chosen_name(std::string_view token);

// Whether this token can come and go without a change to the program's structure, as `const` can.
bool is_decoration(std::string_view token);

}  // namespace kernelcraft
