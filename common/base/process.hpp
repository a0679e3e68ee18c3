#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

using Seconds = std::chrono::duration<double>;

// The descriptor on which a child finds its channel, where the command has one.
inline constexpr int kChannelDescriptor = 3;

struct Command {
  std::vector<std::string> arguments;
  std::filesystem::path directory{};                 // empty: the current one
  std::map<std::string, std::string> environment{};  // added to ours
  std::optional<Seconds> time_limit{};

  // The child uses our terminal, and nothing is captured.
  bool attached = false;

  // Receives standard output and standard error as they arrive.
  std::function<void(std::string_view)> on_output{};

  // Receives each line written to the channel. A time that it returns is a new limit from now.
  std::function<std::optional<Seconds>(std::string_view)> on_channel_line{};

  // Runs in the child, where it must not allocate or lock.
  std::function<void()> before_exec{};

  // Asked often while the child runs. Naming a limit that it has passed ends it.
  std::function<std::optional<std::string>(int process)> passed_limit{};
};

struct Exit {
  int code = 0;
  int signal = 0;  // the signal that ended the child, if one did
  bool timed_out = false;
  std::string output;  // standard output and standard error, at most kOutputLimit bytes of them
  bool output_was_cut = false;
  std::optional<std::string> passed_limit{};

  static constexpr std::size_t kOutputLimit = 1 << 20;
  bool succeeded() const { return code == 0 && signal == 0 && !timed_out && !passed_limit; }
};

// Runs a program without a shell. Unless it is attached, nothing that it started outlives it.
// Throws Cancelled if the work is cancelled meanwhile.
Exit run(const Command& command);

}  // namespace kernelcraft
