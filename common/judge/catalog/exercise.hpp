#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/capability.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// Something that an answer's PTX must contain, or must not, for an idea that a timer cannot show.
struct PtxRule {
  std::string pattern;          // a regular expression for the opcode with its modifiers
  std::string message;          // shown where the rule is broken
  bool is_about_calls = false;  // the pattern is for the name of a called function instead
  bool forbids = false;
};

// An exercise's folder, and what its exercise.toml says.
struct Exercise {
  std::string id;
  std::string chapter;  // the name of its folder: "01-thread-hierarchy"
  std::filesystem::path folder;
  std::filesystem::path
      tree;  // where its solutions/ and tests/ are under the root: "" or "private"

  std::string title;
  int order = 0;
  int points = 0;
  std::vector<std::string> hints;
  std::vector<std::string> data;  // files that its test reads by names that it computes
  Kind starter_fails = Kind::correctness;

  bool is_timed = false;
  std::optional<double> min_speedup;
  std::string peer_name;

  // Also reads as its number, for callers that take the least capability.
  struct : Capability {
    operator int() const { return number; }
  } capability;
  std::vector<std::string> libraries;
  std::vector<std::string> programs;

  double call_seconds = 10;
  std::vector<std::string> nvcc_flags;
  std::vector<std::string> allowed_options;  // in an answer's option lines
  std::vector<std::string> sources;          // in the folder, linked with every implementation
  std::vector<PtxRule> ptx_rules;
  bool is_host_only = false;
  bool allows_cub_and_thrust = false;

  bool runs_hidden_cases = false;  // set by grading, and by no manifest

  std::filesystem::path task() const { return folder / "README.md"; }
  std::filesystem::path lesson() const { return folder.parent_path() / "README.md"; }
  std::filesystem::path starter() const { return folder / "starter.cu"; }
  std::filesystem::path peer() const { return folder / "peer.cu"; }
  std::filesystem::path hidden_cases() const { return folder / "hidden.cpp"; }
  std::filesystem::path demo() const { return folder / "demo.cpp"; }
  std::filesystem::path baseline() const {
    return std::filesystem::exists(folder / "baseline.cu") ? folder / "baseline.cu" : starter();
  }
};

}  // namespace kernelcraft
