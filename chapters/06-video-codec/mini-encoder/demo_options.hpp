#pragma once

// The command line of the demo.

#include <charconv>
#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "../support/macroblock.hpp"
#include "base/error.hpp"

namespace kernelcraft::video {

struct DemoOptions {
  std::filesystem::path input;  // empty for the made-up scene
  std::filesystem::path output;
  std::filesystem::path reconstruction;
  int qp = 26;
};

inline std::string demo_usage() {
  return fmt::format(
      "Usage: ./course demo mini-encoder -- [IN.y4m [OUT.h264]] [--qp N] [--reconstruction FILE]\n"
      "  IN.y4m            Progressive 8-bit 4:2:0 video of even size. Default: a made-up scene\n"
      "  OUT.h264          Default: mini-encoder.h264\n"
      "  --qp              From {} (fine) to {} (coarse). Default: {}\n"
      "  --reconstruction  Also writes the encoder's own pictures, as raw NV12",
      kLowestQp, kHighestQp, DemoOptions().qp);
}

inline int parse_qp(const std::string& text) {
  int qp = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), qp);
  if (error != std::errc() || *end != '\0' || qp < kLowestQp || qp > kHighestQp) {
    throw CourseError(fmt::format("--qp must be a whole number from {} to {}, and not \"{}\".",
                                  kLowestQp, kHighestQp, text));
  }
  return qp;
}

inline void require_different(const std::filesystem::path& a, const std::filesystem::path& b) {
  // A pipe such as /dev/stdin has no canonical name.
  const auto resolved = [](const std::filesystem::path& path) {
    std::error_code error;
    const auto canonical =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    return error ? path : canonical;
  };
  if (a.empty() || b.empty() || resolved(a) != resolved(b)) return;
  throw CourseError(
      fmt::format("{} is named twice, so one use would destroy the other.", a.string()));
}

inline DemoOptions parse_demo_options(const std::vector<std::string>& arguments) {
  const auto refuse = [](const std::string& cause) {
    throw CourseError(cause + "\n" + demo_usage());
  };
  DemoOptions options;
  std::vector<std::string> files;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const std::string& name = *word;
    if (name == "--qp" || name == "--reconstruction") {
      if (++word == arguments.end()) refuse(name + " needs a value.");
      if (name == "--qp") options.qp = parse_qp(*word);
      if (name == "--reconstruction") options.reconstruction = *word;
    } else if (name.empty() || name.starts_with('-') || files.size() == 2) {
      refuse(fmt::format("The argument \"{}\" is not understood.", name));
    } else {
      files.push_back(name);
    }
  }
  if (!files.empty()) options.input = files[0];
  options.output = files.size() == 2 ? files[1] : "mini-encoder.h264";
  require_different(options.input, options.output);
  require_different(options.input, options.reconstruction);
  require_different(options.output, options.reconstruction);
  // Two Y4M files are what a wildcard gives. An MP4 would need a container around the stream.
  if (const auto extension = options.output.extension();
      extension != ".h264" && extension != ".264") {
    refuse(fmt::format("The output is a bare H.264 stream, so name it .h264 and not {}.",
                       options.output.string()));
  }
  return options;
}

}  // namespace kernelcraft::video
