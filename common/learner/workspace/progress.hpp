#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kernelcraft {

// Follows the latest verdict on the learner's own file.
enum class State { todo, failed, passed };

std::string_view name_of(State state);

struct Standing {
  State state = State::todo;
  bool gold = false;
  int hints_shown = 0;
  std::string checked_on_gpu{};    // a fingerprint of the source, if the verdict is a GPU's
  std::string exercise_version{};  // when it was last checked
  bool is_outdated = false;        // passed, in another version than today's. This is not stored

  // A GPU's verdict knows more, so the simulator's replaces it only if the source has changed,
  // or if the exercise has changed and the source now fails.
  void record(bool has_passed, bool has_gold, bool is_from_gpu, std::string_view source,
              const std::string& version = "");
};

using Standings = std::map<std::string, Standing>;

// The progress file. A kill at any moment leaves it whole, and two commands can run at once.
class Progress {
 public:
  // `warn` is told when a damaged file is set aside. A file from a later release is an error.
  Progress(std::filesystem::path file, std::function<void(const std::string&)> warn)
      : file_(std::move(file)), warn_(std::move(warn)) {}

  Standings read() const;

  // Changes one exercise's standing, and returns it.
  Standing update(const std::string& id, const std::function<void(Standing&)>& change) const;

 private:
  Standings read_while_locked() const;

  std::filesystem::path file_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace kernelcraft
