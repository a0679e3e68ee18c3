#include "sim/runtime/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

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

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  settings.seed =
      number("KERNELCRAFT_SIM_SEED", 0, ~u64{0}, "a whole number below 2^64").value_or(0);
  settings.multiprocessors = number("KERNELCRAFT_SIM_SMS", 1, 256, "a whole number from 1 to 256");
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
