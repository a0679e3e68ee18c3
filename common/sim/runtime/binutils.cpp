#include "sim/runtime/binutils.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "ptx/text.hpp"

namespace sim {
namespace {

constexpr u64 kListedBytes = 256;
constexpr int kMostListings = 16;

/// The lines that a tool prints.
std::vector<std::string> output_of(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t tool = 0;
  std::array<char*, 1> no_environment{};
  const int error =
      posix_spawn(&tool, arguments[0], &files, nullptr, arguments.data(), no_environment.data());
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);

  std::vector<std::string> lines;
  std::FILE* const output = fdopen(ends[0], "r");
  for (std::array<char, 8192> line{}; std::fgets(line.data(), line.size(), output);)
    lines.emplace_back(line.data(), std::strcspn(line.data(), "\n"));
  std::fclose(output);
  while (error == 0 && waitpid(tool, nullptr, 0) < 0 && errno == EINTR) continue;
  return lines;
}

/// An address as the program's or the library's file has it.
struct PlaceInFile {
  std::string file;
  u64 address;
};

std::optional<PlaceInFile> place_of(const void* code) {
  Dl_info symbol;
  link_map* object = nullptr;
  if (dladdr1(code, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return {};
  return {{*object->l_name != '\0' ? object->l_name : text("/proc/", getpid(), "/exe"),
           reinterpret_cast<u64>(code) - object->l_addr}};
}

/// In Intel's syntax, which has the destination first.
struct MachineInstruction {
  u64 address;
  std::string operation, operands;
};

std::vector<MachineInstruction> disassemble(const PlaceInFile& start) {
  std::vector<MachineInstruction> code;
  for (std::string line :
       output_of({SIM_OBJDUMP, "-d", "-Mintel", "--no-show-raw-insn",
                  text("--start-address=", start.address),
                  text("--stop-address=", start.address + kListedBytes), start.file})) {
    const std::size_t colon = line.find(":\t");
    if (colon == std::string::npos) continue;
    const u64 address = std::strtoull(line.c_str(), nullptr, 16);
    line = line.substr(colon + 2, line.find('#') - colon - 2) + " ";
    for (const std::string_view prefix : {"bnd ", "notrack ", "repz "}) {
      if (line.starts_with(prefix)) line.erase(0, prefix.size());
    }
    const std::size_t space = line.find(' ');
    const std::size_t operands = std::min(line.find_first_not_of(' ', space), line.size());
    code.push_back({address, line.substr(0, space), line.substr(operands)});
  }
  // The end of the listing may cut an instruction in two.
  constexpr u64 kLongestInstruction = 15;
  std::erase_if(code, [&](const MachineInstruction& each) {
    return each.address + kLongestInstruction > start.address + kListedBytes;
  });
  return code;
}

bool names_result_register(std::string_view operands) {
  operands = operands.substr(0, operands.find('<'));
  for (std::size_t start = 0; start < operands.size();) {
    const std::size_t end = std::min(operands.find_first_of(" ,[]+-*:", start), operands.size());
    const std::string_view word = operands.substr(start, end - start);
    if (word == "rax" || word == "eax" || word == "ax" || word == "al" || word == "ah") return true;
    start = end + 1;
  }
  return false;
}

/// Empty if the instruction leaves the result alone.
std::optional<ResultUse> effect_on_result(const MachineInstruction& instruction) {
  const auto& [address, operation, operands] = instruction;
  if (operation == "ret") return ResultUse::Returned;
  if (operation.starts_with("nop") || operands.starts_with("nop") || operation == "data16" ||
      operands.starts_with("ax,ax"))
    return std::nullopt;
  if (operation == "cdqe" || operation == "cdq" || operation == "(bad)") return ResultUse::Read;
  const std::size_t comma = std::min(operands.find(','), operands.size());
  const std::string_view target = std::string_view(operands).substr(0, comma);
  const std::string_view sources = std::string_view(operands).substr(comma);
  const bool only_writes = operation.starts_with("mov") || operation.starts_with("set") ||
                           operation.starts_with("cvt") || operation == "lea" || operation == "pop";
  const bool is_target = names_result_register(target) && target.find('[') == std::string::npos;
  if (is_target && only_writes && !names_result_register(sources)) return ResultUse::Dropped;
  if (operation == "xor" && operands.starts_with("eax,eax")) return ResultUse::Dropped;
  if (names_result_register(operands)) return ResultUse::Read;
  // No argument is passed in that register, and a callee need not keep it.
  if (operation == "call") return ResultUse::Dropped;
  return std::nullopt;
}

}  // namespace

std::vector<Site> lines_at(const void* code) {
  const std::optional<PlaceInFile> place = place_of(code);
  if (!place) return {};
  std::vector<Site> sites;
  for (const std::string& line :
       output_of({SIM_ADDR2LINE, "--inlines", "-e", place->file, text(Hex{place->address})})) {
    const std::size_t colon = line.rfind(':');
    const auto number = static_cast<u32>(std::strtoul(line.c_str() + colon + 1, nullptr, 10));
    if (number == 0) continue;
    sites.push_back({std::filesystem::path(line.substr(0, colon)).lexically_normal(), number});
  }
  return sites;
}

/// Follows every path from there until the register is read, overwritten or returned.
ResultUse use_of_result(const void* return_address) {
#ifndef __x86_64__
  return ResultUse::Read;
#endif
  const std::optional<PlaceInFile> place = place_of(return_address);
  if (!place) return ResultUse::Read;
  ResultUse most = ResultUse::Dropped;
  std::set<u64> seen;
  int listings = 0;
  for (std::vector<u64> starts{place->address}; !starts.empty() && most != ResultUse::Read;) {
    const std::vector<MachineInstruction> code = disassemble({place->file, starts.back()});
    starts.pop_back();
    if (code.size() < 2 || ++listings > kMostListings) return ResultUse::Read;
    for (const MachineInstruction& instruction : code) {
      if (&instruction == &code.back()) starts.push_back(instruction.address);
      if (&instruction == &code.back() || !seen.insert(instruction.address).second) break;
      if (const std::optional<ResultUse> use = effect_on_result(instruction)) {
        most = std::max(most, *use);
        break;
      }
      if (!instruction.operation.starts_with('j')) continue;
      // A jump to a function of a library is a call. Any other must name its target.
      if (instruction.operands.find("@plt>") != std::string::npos) break;
      const u64 target = std::strtoull(instruction.operands.c_str(), nullptr, 16);
      if (instruction.operands.find('<') == std::string::npos) return ResultUse::Read;
      starts.push_back(target);
      if (instruction.operation == "jmp") break;
    }
  }
  return most;
}

}  // namespace sim
