#include <algorithm>
#include <cstring>

#include "helpers.hpp"
#include "ptx/elf.hpp"
#include "ptx/statements.hpp"

namespace kernelcraft {
namespace {

TEST_CASE("the ELF reader lists imports, and rejects damaged files") {
  const fs::path whole = kBuildDir / "build-module";
  CHECK(std::ranges::count(sim::ptx::ElfFile(read_file(whole)).dynamic_symbols().imports, "fork") ==
        1);

  const std::string image = read_file(whole);
  Elf64_Ehdr header{};
  std::memcpy(&header, image.data(), sizeof header);
  const auto with_header = [&](Elf64_Ehdr changed) {
    return std::string(reinterpret_cast<const char*>(&changed), sizeof changed) +
           image.substr(sizeof changed);
  };
  Elf64_Ehdr far_table = header;
  far_table.e_shoff = ~Elf64_Off{0} - 8;
  Elf64_Ehdr no_table = header;  // would import nothing, and so break no rule
  no_table.e_shnum = 0;

  for (const std::string& damaged :
       {std::string(), std::string(500, 'x'), image.substr(0, image.size() / 2),
        with_header(far_table), with_header(no_table)}) {
    CHECK_THROWS_AS(sim::ptx::ElfFile(damaged).dynamic_symbols(), sim::Unsupported);
  }
}

TEST_CASE("PTX is read without its comments, strings, labels and predicates") {
  const std::string ptx =
      ".file 1 \"/home/mma.sync/a;b.cu\"\n"
      ".extern .func (.param .b32 r) declared();\n"
      ".visible .entry kernel(\n"
      "// shfl.sync;\n"
      "$L: @%p1 add.cc.u32 %r1, %r1, %r2;{ /* mul; */ addc.u32 %r3, %r3, 0; }\n"
      "call.uni (retval0),\n  first,\n  (\n  param0\n  );\n"
      "@!%p2 call second, (param0);\n"
      "call.uni\nthird;";
  std::vector<std::string> opcodes;
  std::vector<std::string> callees;
  for (const PtxStatement& statement : ptx_statements(ptx)) {
    opcodes.emplace_back(statement.opcode);
    if (!callee_of(statement).empty()) callees.emplace_back(callee_of(statement));
  }
  CHECK(join(opcodes, " ") == ".file .extern .entry add.cc.u32 addc.u32 call.uni call call.uni");
  CHECK(join(callees, " ") == "first second third");
}

}  // namespace
}  // namespace kernelcraft
