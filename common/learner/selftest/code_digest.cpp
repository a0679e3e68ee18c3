#include "learner/selftest/code_digest.hpp"

#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "ptx/elf.hpp"

namespace kernelcraft {
namespace {

std::string without_line_information(const std::string& ptx) {
  std::string kept;
  bool is_in_debug_section = false;
  for (const std::string_view untrimmed : split_lines(ptx)) {
    const std::string_view line = trim(untrimmed);
    is_in_debug_section = is_in_debug_section || line.starts_with(".section");
    const bool is_place = line.starts_with(".loc\t") || line.starts_with(".loc ") ||
                          line.starts_with(".file") || line.starts_with("//");
    if (!is_in_debug_section && !is_place && !line.empty()) kept.append(line).push_back('\n');
    if (line == "}") is_in_debug_section = false;
  }
  return kept;
}

// An object file keeps these apart from its fatbinary, which has line information in it.
std::string host_sections(const std::string& object) {
  const sim::ptx::ElfFile file(object);
  std::string kept;
  for (const sim::ptx::ElfFile::Section& each : file.sections()) {
    if (contains(each.name, ".text") || contains(each.name, ".rodata") ||
        contains(each.name, ".data"))
      kept += file.contents(each);
  }
  return kept;
}

}  // namespace

std::optional<std::uint64_t> code_digest(const Compilation& compilation) {
  const std::string device = without_line_information(compilation.ptx());
  std::string host;
  for (const fs::path& file :
       std::set<fs::path>(fs::directory_iterator(compilation.folder.path()), {})) {
    if (file.extension() == ".o") host += host_sections(read_file(file));
  }
  if (device.empty() || host.empty()) return std::nullopt;
  for (const auto& command : compilation.commands) host += join(command, " ");
  return stable_hash(device + host + join(compilation.imports(), " "));
}

}  // namespace kernelcraft
