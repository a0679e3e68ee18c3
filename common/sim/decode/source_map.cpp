#include "sim/decode/source_map.hpp"

#include <algorithm>
#include <filesystem>

#include "ptx/wrappers.hpp"

namespace sim {
namespace {

bool contains_any(std::string_view path, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(
      pieces, [&](std::string_view piece) { return path.find(piece) != std::string_view::npos; });
}

/// These compute with padding and lean on the hardware in ways that would be bugs elsewhere.
bool is_library(std::string_view path) {
  return contains_any(path, {"/include/cub/", "/include/thrust/", "/cccl/cub/", "/cccl/thrust/",
                             "/include/cooperative_groups"});
}

bool is_toolkit(std::string_view path) {
  return is_library(path) || path.starts_with(SIM_CUDA_INCLUDE_DIR) ||
         path.starts_with("/usr/include/") ||
         contains_any(path, {"-linux/include/", "/bin/../include/", "/bin/..//include/",
                             "/include/cccl/", "/include/cuda/", "/include/crt/", "/include/c++/"});
}

/// A header that only wraps instructions. A mistake in using one is its caller's.
bool has_wrappers(std::string_view path) { return path.ends_with("_intrinsics.cuh"); }

}  // namespace

bool is_users_file(std::string_view path) { return !is_toolkit(path) && !has_wrappers(path); }

ptx::Unit parse_for_running(std::string_view text) {
  ptx::Unit unit = ptx::parse(text);
  // A library's own functions stay, since its lines are held to other rules.
  if (unit.is_debuggable)
    inline_wrappers(
        unit, [](std::string_view path) { return !is_users_file(path) && !is_library(path); });
  return unit;
}

Attribution attribute_by_name(const ptx::Function& function) {
  const bool in_library =
      std::ranges::any_of(std::array{"_ZN3cub", "_ZN6thrust", "_ZN18cooperative_groups"},
                          [&](const char* start) { return function.name.starts_with(start); });
  return {.in_library = in_library && !function.is_kernel};
}

std::vector<Attribution> attribute_locations(const ptx::Function& function, const ptx::Unit& unit,
                                             Report& report) {
  std::vector<Attribution> result;
  result.reserve(function.locations.size());
  for (const ptx::Location& location : function.locations) {
    const auto file = unit.files.find(location.position.file);
    // Line 0 marks code that the compiler made from several lines.
    if (file == unit.files.end() || location.position.line == 0) {
      result.push_back(result.empty() ? Attribution{} : result.back());
      continue;
    }
    const std::string_view path = file->second;
    Attribution here = location.inlined_at < 0 ? Attribution{} : result[location.inlined_at];
    const bool is_borrowed = !is_users_file(path);
    // With -G nothing says where code was inlined, but the line of its call comes before it.
    if (unit.is_debuggable && is_borrowed && !result.empty()) here = result.back();
    if (!is_borrowed || here.site == 0) {
      here.site = report.site_id(
          {std::filesystem::path(path).lexically_normal().string(), location.position.line});
      // A wrapper that is called, as all are with -G, leaves the line to its caller.
      here.in_toolkit = unit.is_debuggable ? is_borrowed : is_toolkit(path);
    }
    here.in_library |= is_library(path);
    result.push_back(here);
  }
  return result;
}

}  // namespace sim
