#pragma once

// Bubblewrap hides things, but sets no limits. These do.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft {

// For one run of the compiler or of a test, with all that it starts.
struct Limits {
  std::uint64_t memory_bytes = std::uint64_t{4} << 30;
  std::uint64_t disk_bytes = 512 << 20;
  int tasks = default_tasks();  // processes and threads
  std::chrono::seconds time{600};

  // The harness starts a thread for each core, and the driver some of its own.
  static int default_tasks();
};

// Has the kernel enforce the limits on memory and tasks, where we may make a control group below
// our own. Otherwise it does nothing.
class ControlGroup {
 public:
  explicit ControlGroup(const Limits& limits);
  ControlGroup(const ControlGroup&) = delete;
  ControlGroup& operator=(const ControlGroup&) = delete;
  ~ControlGroup();

  // Moves the calling process in. It is safe between fork and exec.
  void enter() const;

  bool ran_out_of_memory() const;
  bool ran_out_of_tasks() const;

 private:
  void join(const std::string& controller, std::uint64_t limit);
  bool has_counted(const char* file, const char* event) const;

  std::vector<fs::path> folders_;
  std::vector<Descriptor> doors_;
};

// Measures a running process and its descendants. It works anywhere, but only between two looks.
class Watchdog {
 public:
  Watchdog(const Limits& limits, fs::path folder, const ControlGroup& group)
      : limits_(limits), folder_(std::move(folder)), group_(group) {}

  // The limit that has been passed, if any: "4096 MiB of memory". 0 stands for a process that has
  // ended.
  std::optional<std::string> inspect(int process);

 private:
  using Clock = std::chrono::steady_clock;

  Limits limits_;
  fs::path folder_;
  const ControlGroup& group_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_look_ = start_;
};

}  // namespace kernelcraft
