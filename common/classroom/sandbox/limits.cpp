#include "classroom/sandbox/limits.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kGroupPrefix = "kernelcraft-";

bool set(const fs::path& file, const std::string& value) {
  const Descriptor control(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return control.is_open() && write_all(control.get(), value);
}

// Our own group for a controller: in its own hierarchy (version 1), or else in the unified one.
std::pair<fs::path, bool> own_group(const std::string& controller) {
  std::ifstream memberships("/proc/self/cgroup");
  fs::path unified;
  for (std::string line; std::getline(memberships, line);) {
    const std::string path = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (contains(line, ":" + controller + ":"))
      return {fmt::format("/sys/fs/cgroup/{}{}", controller, path), false};
    if (line.starts_with("0::")) unified = "/sys/fs/cgroup" + path;
  }
  return {unified, true};
}

// Entries come and go while a program runs, so an error just ends the list.
template <class Iterator = fs::directory_iterator>
void for_each_entry(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  std::error_code error;
  for (Iterator entry(folder, error); !error && entry != Iterator(); entry.increment(error)) {
    visit(entry->path());
  }
}

struct Usage {
  int tasks = 0;
  std::uint64_t memory = 0;
  std::uint64_t disk = 0;
};

std::uint64_t size_on_disk(const struct stat& file) {
  return std::max<std::uint64_t>(file.st_blocks * 512, 4096);
}

// Libraries that are merely mapped do not count, since the system can drop their pages.
std::uint64_t own_memory(const fs::path& process) {
  std::ifstream status(process / "status");
  std::uint64_t resident_kib = 0;
  std::uint64_t mapped_kib = 0;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS:")) resident_kib = std::stoull(line.substr(line.find(':') + 1));
    if (line.starts_with("RssFile:")) mapped_kib = std::stoull(line.substr(line.find(':') + 1));
  }
  return (resident_kib - std::min(mapped_kib, resident_kib)) << 10;
}

// A grader that was killed could not remove its own.
void remove_abandoned_groups(const fs::path& parent) {
  for_each_entry(parent, [](const fs::path& group) {
    const std::string name = group.filename();
    if (!name.starts_with(kGroupPrefix)) return;
    const std::string owner =
        name.substr(kGroupPrefix.size(), name.rfind('-') - kGroupPrefix.size());
    if (!fs::exists("/proc/" + owner)) rmdir(group.c_str());
  });
}

Usage usage_of(int root, const fs::path& folder, int most_tasks) {
  Usage usage;
  struct stat file{};
  for (std::vector<int> left{root}; root != 0 && !left.empty() && usage.tasks <= most_tasks;) {
    const fs::path process = fmt::format("/proc/{}", left.back());
    left.pop_back();
    usage.memory += own_memory(process);
    for_each_entry(process / "task", [&](const fs::path& task) {
      ++usage.tasks;
      std::ifstream children(task / "children");
      for (int child = 0; children >> child;) left.push_back(child);
    });
    // A file that is open keeps its space after it has lost its name.
    for_each_entry(process / "fd", [&](const fs::path& open_file) {
      if (stat(open_file.c_str(), &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0) {
        usage.disk += size_on_disk(file);
      }
    });
  }
  for_each_entry<fs::recursive_directory_iterator>(folder, [&](const fs::path& entry) {
    if (lstat(entry.c_str(), &file) == 0) usage.disk += size_on_disk(file);
  });
  return usage;
}

}  // namespace

int Limits::default_tasks() {
  return 64 + 2 * static_cast<int>(std::thread::hardware_concurrency());
}

ControlGroup::ControlGroup(const Limits& limits) {
  join("memory", limits.memory_bytes);
  join("pids", limits.tasks);
}

void ControlGroup::join(const std::string& controller, std::uint64_t limit) {
  static std::atomic<int> made = 0;
  const auto [parent, is_unified] = own_group(controller);
  if (parent.empty() || !fs::exists(parent / "cgroup.procs")) return;
  remove_abandoned_groups(parent);
  // In the unified hierarchy a process is in one group for all controllers.
  if (!is_unified || folders_.empty()) {
    const fs::path folder = parent / fmt::format("{}{}-{}", kGroupPrefix, getpid(), made++);
    if (mkdir(folder.c_str(), 0755) != 0) return;
    folders_.push_back(folder);
    doors_.emplace_back(open((folder / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  }
  const bool is_old_memory = controller == "memory" && !is_unified;
  set(folders_.back() / (is_old_memory ? "memory.limit_in_bytes" : controller + ".max"),
      std::to_string(limit));
}

ControlGroup::~ControlGroup() {
  // A group can go only once the last of its killed processes has.
  for (const fs::path& folder : folders_) {
    for (int tries = 0; rmdir(folder.c_str()) != 0 && errno == EBUSY && tries < 400; ++tries) {
      std::this_thread::sleep_for(5ms);
    }
  }
}

void ControlGroup::enter() const {
  for (const Descriptor& door : doors_) write_all(door.get(), "0");
}

bool ControlGroup::has_counted(const char* file, const char* event) const {
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    std::ifstream events(folder / file);
    std::string name;
    for (std::uint64_t count = 0; events >> name >> count;) {
      if (name == event && count > 0) return true;
    }
    return false;
  });
}

// A kill counts too when it is the machine that is short, so the group must have met its own limit.
bool ControlGroup::ran_out_of_memory() const {
  if (has_counted("memory.events", "oom")) return true;
  return has_counted("memory.oom_control", "oom_kill") &&
         std::ranges::any_of(folders_, [](const fs::path& folder) {
           std::uint64_t peak = 0;
           std::uint64_t limit = 0;
           std::ifstream(folder / "memory.max_usage_in_bytes") >> peak;
           std::ifstream(folder / "memory.limit_in_bytes") >> limit;
           return limit > 0 && peak >= limit / 10 * 9;
         });
}

bool ControlGroup::ran_out_of_tasks() const { return has_counted("pids.events", "max"); }

std::optional<std::string> Watchdog::inspect(int process) {
  const Clock::time_point now = Clock::now();
  if (process != 0 && now < next_look_) return std::nullopt;
  next_look_ = now + 40ms;

  const Usage usage = usage_of(process, folder_, limits_.tasks);
  if (usage.tasks > limits_.tasks || group_.ran_out_of_tasks()) {
    return fmt::format("{} processes and threads", limits_.tasks);
  }
  if (usage.memory > limits_.memory_bytes || group_.ran_out_of_memory()) {
    return fmt::format("{} MiB of memory", limits_.memory_bytes >> 20);
  }
  if (usage.disk >= limits_.disk_bytes)
    return fmt::format("{} MiB of files", limits_.disk_bytes >> 20);
  if (now - start_ > limits_.time) return fmt::format("{} s in all", limits_.time.count());
  return std::nullopt;
}

}  // namespace kernelcraft
