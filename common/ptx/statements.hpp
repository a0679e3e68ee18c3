#pragma once

#include <string_view>
#include <vector>

namespace kernelcraft {

// An instruction or a directive, without its label, its predicate and its linkage.
struct PtxStatement {
  std::string_view opcode;    // with its modifiers: "ld.const.f32", ".entry"
  std::string_view operands;  // of a call, all; otherwise those on the same line
};

// In the order of the text, into which they point. Comments and strings are left out.
std::vector<PtxStatement> ptx_statements(std::string_view ptx);

// The name of the function, or of the register with its address. Empty if it is no call.
std::string_view callee_of(const PtxStatement& statement);

}  // namespace kernelcraft
