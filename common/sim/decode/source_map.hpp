#pragma once

#include <vector>

#include "ptx/syntax.hpp"
#include "sim/report/report.hpp"

namespace sim {

struct Attribution {
  SiteId site = 0;
  bool in_toolkit = true;
  bool in_library = false;
};

/// False for the headers of the toolkit and the system, and for those that only wrap instructions.
bool is_users_file(std::string_view path);

/// Parses PTX as the simulator runs it: see ptx/wrappers.hpp. Throws Unsupported.
ptx::Unit parse_for_running(std::string_view text);

/// For code that has no lines, as a constructor that was compiled with -G may not.
Attribution attribute_by_name(const ptx::Function& function);

/// For each of the function's locations, the innermost line that is the user's own.
std::vector<Attribution> attribute_locations(const ptx::Function& function, const ptx::Unit& unit,
                                             Report& report);

}  // namespace sim
