#include "sim/runtime/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace sim {
namespace {

std::optional<u64> number(const char* name, u64 lowest, u64 highest, const char* expected) {
  const char* value = std::getenv(name);
  if (!value || !*value) return std::nullopt;
  const char* end = value + std::strlen(value);
  u64 result = 0;
  const auto parsed = std::from_chars(value, end, result);
  if (parsed.ec != std::errc() || parsed.ptr != end || result < lowest || result > highest) {
    std::fprintf(stderr, "%s is '%s', but must be %s.\n", name, value, expected);
    std::_Exit(2);
  }
  return result;
}

/// Absolute, since the program may change its directory.
std::string path(const char* name) {
  const char* value = std::getenv(name);
  if (!value || !*value) return "";
  std::error_code failure;
  const std::filesystem::path absolute = std::filesystem::absolute(value, failure);
  return failure ? value : absolute.string();
}

#ifdef SIM_NEEDS_AVX2
/// A build folder may be shared between machines. This runs before any vector instruction does.
[[gnu::constructor(101)]] void require_processor() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) return;
  std::fputs(
      "The simulator was built for a processor with AVX2, which this one lacks. Delete the build "
      "folder, and run the command again on this machine.\n",
      stderr);
  std::_Exit(2);
}
#endif

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  settings.seed =
      number("KERNELCRAFT_SIM_SEED", 0, ~u64{0}, "a whole number below 2^64").value_or(0);
  settings.multiprocessors = number("KERNELCRAFT_SIM_SMS", 1, 256, "a whole number from 1 to 256");
  settings.cores = number("KERNELCRAFT_SIM_CORES", 1, 1024, "a whole number from 1 to 1024")
                       .value_or(std::max(1U, std::thread::hardware_concurrency()));
  settings.is_fast = number("KERNELCRAFT_SIM_FAST", 0, 1, "0 or 1") == 1;
  settings.shows_progress = number("KERNELCRAFT_SIM_PROGRESS", 0, 1, "0 or 1") == 1;
  settings.max_block_steps =
      number("KERNELCRAFT_SIM_MAX_STEPS", 1, ~u64{0}, "a positive whole number");
  if (const auto value = number("KERNELCRAFT_SIM_CC", 50, 129,
                                "a compute capability from 50 to 129, such as 86 for 8.6")) {
    settings.capability = static_cast<int>(*value);
  }
  if (const char* name = std::getenv("KERNELCRAFT_SIM_SCHEDULE"); name && *name) {
    settings.schedule = schedule_named(name);
    if (!settings.schedule) {
      std::fprintf(stderr, "KERNELCRAFT_SIM_SCHEDULE is '%s', but must be one of:", name);
      for (const char* known : kScheduleNames) std::fprintf(stderr, " %s", known);
      std::fputs(".\n", stderr);
      std::_Exit(2);
    }
  }
  settings.report_path = path("KERNELCRAFT_SIM_REPORT");
  settings.nvcc_files = path("KERNELCRAFT_SIM_NVCC_FILES");
  return settings;
}

}  // namespace sim
