#include "ptx/elf.hpp"

#include "ptx/bytes.hpp"

namespace sim::ptx {

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes) {
  const auto file = field<Elf64_Ehdr>(bytes, 0);
  if (!bytes.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64)
    unsupported("code that is not a 64-bit ELF file");
  const std::string_view table = slice(bytes, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr));
  const auto header_of = [&](u64 index) {
    return field<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
  };
  const std::string_view names = contents({"", header_of(file.e_shstrndx)});
  for (u32 index = 0; index < file.e_shnum; ++index) {
    const Elf64_Shdr header = header_of(index);
    sections_.push_back({string_at(names, header.sh_name), header});
  }
}

std::string_view ElfFile::contents(const Section& section) const {
  return slice(bytes_, section.header.sh_offset, section.header.sh_size);
}

std::string_view ElfFile::section(std::string_view name) const {
  for (const Section& each : sections_) {
    if (each.name == name) return contents(each);
  }
  return {};
}

DynamicSymbols ElfFile::dynamic_symbols() const {
  DynamicSymbols symbols;
  for (const Section& each : sections_) {
    if (each.header.sh_type != SHT_DYNSYM || each.header.sh_link >= sections_.size()) continue;
    const std::string_view table = contents(each);
    const std::string_view names = contents(sections_[each.header.sh_link]);
    // Entry 0 is reserved.
    for (u64 at = sizeof(Elf64_Sym); at < table.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = field<Elf64_Sym>(table, at);
      auto& list = symbol.st_shndx == SHN_UNDEF ? symbols.imports : symbols.exports;
      list.emplace_back(string_at(names, symbol.st_name));
    }
  }
  // Every library has some. One that seemed to import nothing would break no rule.
  if (symbols.imports.empty() && symbols.exports.empty()) unsupported("a library without symbols");
  return symbols;
}

// It is in the flags of the header, at a place that depends on the header's version.
int architecture_of_cubin(const void* start) {
  const auto header = read_as<Elf64_Ehdr>(start);
  if (header.e_machine != EM_CUDA) return 0;
  const u32 flags = header.e_ident[EI_ABIVERSION] < 8 ? header.e_flags : header.e_flags >> 8;
  return static_cast<int>(flags & 0xff);
}

}  // namespace sim::ptx
