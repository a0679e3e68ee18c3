#include "selftest/code_digest.hpp"

#include <elf.h>

#include <set>

#include "support/elf_symbols.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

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

template <class Header>
Header header_at(const std::string& bytes, std::size_t offset) {
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header, offset);
  return header;
}

// An object file keeps these apart from its fatbinary, which has line information in it.
std::string host_sections(const std::string& object) {
  const auto file = header_at<Elf64_Ehdr>(object, 0);
  const auto section = [&](std::size_t i) {
    return header_at<Elf64_Shdr>(object, file.e_shoff + i * sizeof(Elf64_Shdr));
  };
  std::string kept;
  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    const Elf64_Shdr each = section(i);
    const std::string_view name = &object.at(section(file.e_shstrndx).sh_offset + each.sh_name);
    if (contains(name, ".text") || contains(name, ".rodata") || contains(name, ".data")) {
      kept += object.substr(each.sh_offset, each.sh_size);
    }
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
  return stable_hash(device + host + join(read_elf_symbols(compilation.output()).imports, " "));
}

}  // namespace kernelcraft
