// Asks addr2line and objdump about the host's machine code. Each question starts a process, so
// they are asked only once something has gone wrong.
#pragma once

#include <string>
#include <vector>

#include "sim/report/report.hpp"

namespace sim {

/// The lines that an instruction comes from: its own, and then those of the calls that were
/// inlined. None if the code was compiled without debug information.
std::vector<Site> lines_at(const void* code);

/// What the code at a return address does with the integer that the call gave it.
enum class ResultUse : u8 { Dropped, Returned, Read };

/// Whatever cannot be told counts as read. That is all code but that of x86-64.
ResultUse use_of_result(const void* return_address);

}  // namespace sim
