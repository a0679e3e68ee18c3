#pragma once

// The nvcc options that a source file may ask for, in lines such as
//   // nvcc: -rdc=true
// Only these ever reach nvcc. Others, such as -ccbin or -Xcompiler, could make it run any program.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// Their short names, such as "-rdc".
std::vector<std::string> known_nvcc_options();

struct OptionLines {
  struct Remark {
    int line = 0;
    std::string text;
  };

  std::vector<std::string> options;  // each as one word, with its short name: "-ftz=true"
  std::optional<Remark> error;
  std::vector<Remark> warnings;  // on what looks like an option line, and has no effect

  bool has(std::string_view short_name) const;
  bool chooses_targets() const { return has("-arch") || has("-code") || has("-gencode"); }

  // Adds -G, and takes out what nvcc refuses or ignores beside it.
  void turn_to_debugging();
};

// `allowed` is a part of known_nvcc_options(). If it is empty, the lines are only comments.
OptionLines read_option_lines(std::string_view source_text,
                              const std::vector<std::string>& allowed);

}  // namespace kernelcraft
