#include "ptx/fatbin.hpp"

#include "ptx/bytes.hpp"
#include "ptx/elf.hpp"

namespace sim::ptx {
namespace {

constexpr u32 kFatbinMagic = 0xba55ed50;
constexpr u64 kLz4Flag = 0x2000;
constexpr u64 kZstdFlag = 0x8000;
constexpr u64 kSpecificFlag = 0x100000;

struct FatbinHeader {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 content_bytes;
};

struct ImageHeader {
  u16 kind;
  u16 version;
  u32 header_bytes;
  u64 content_bytes;
  u32 compressed_bytes;
  u32 options_offset;
  u32 code_version;
  u32 architecture;
  u32 name_offset;
  u32 name_bytes;
  u64 flags;
};

void require_magic(const FatbinHeader& header) {
  if (header.magic != kFatbinMagic) unsupported("device code that is not a fatbin");
}

/// Calls `visit` with the number and the contents of each attribute in a .nv.info section.
template <class Visit>
void for_each_attribute(std::string_view info, Visit visit) {
  constexpr u8 kSizedFormat = 4;
  for (u64 at = 0; at < info.size();) {
    const u16 size = field<u8>(info, at) == kSizedFormat ? field<u16>(info, at + 2) : 0;
    visit(field<u8>(info, at + 1), slice(info, at + 4, size));
    at += 4 + size;
  }
}

}  // namespace

std::string_view fatbin_at(const void* start) {
  const auto header = read_as<FatbinHeader>(start);
  require_magic(header);
  return {static_cast<const char*>(start), header.header_bytes + header.content_bytes};
}

std::vector<Image> read_fatbin(std::string_view fatbin) {
  const auto container = field<FatbinHeader>(fatbin, 0);
  require_magic(container);
  std::string_view rest = slice(fatbin, container.header_bytes, container.content_bytes);

  std::vector<Image> images;
  while (!rest.empty()) {
    const auto header = field<ImageHeader>(rest, 0);
    if (header.header_bytes < sizeof header) unsupported("damaged device code: a short header");
    Image image{Image::Kind::Other, static_cast<int>(header.architecture & 0xffff),
                (header.flags & kSpecificFlag) != 0, (header.flags & (kLz4Flag | kZstdFlag)) != 0,
                slice(rest, header.header_bytes, header.content_bytes)};
    if (header.kind == 1) image.kind = Image::Kind::Ptx;
    if (header.kind == 2) image.kind = Image::Kind::Cubin;
    if (header.kind == 8) image.kind = Image::Kind::Lto;
    if (image.kind == Image::Kind::Ptx) image.contents = until_nul(image.contents);
    images.push_back(image);
    rest.remove_prefix(header.header_bytes + header.content_bytes);
  }
  return images;
}

std::string_view elf_section(std::string_view elf, std::string_view name) {
  return ElfFile(elf).section(name);
}

KernelResources read_resources(std::string_view cubin, std::string_view kernel) {
  constexpr u8 kFrameSize = 0x11, kRegisterCount = 0x2f, kChangesRegisterCount = 0x54;
  const ElfFile elf(cubin);
  const std::string_view symbols = elf.section(".symtab");
  const std::string_view names = elf.section(".strtab");

  KernelResources resources;
  for_each_attribute(elf.section(".nv.info"), [&](u8 attribute, std::string_view contents) {
    // These hold a symbol's index and a number.
    if (contents.size() != 8 || (attribute != kFrameSize && attribute != kRegisterCount)) return;
    const auto symbol = field<Elf64_Sym>(symbols, field<u32>(contents, 0) * sizeof(Elf64_Sym));
    if (string_at(names, symbol.st_name) != kernel) return;
    (attribute == kFrameSize ? resources.stack_bytes : resources.registers) =
        field<u32>(contents, 4);
  });
  for_each_attribute(elf.section(text(".nv.info.", kernel)), [&](u8 attribute, std::string_view) {
    if (attribute == kChangesRegisterCount)
      resources.registers_at_start = static_cast<u32>(round_up(resources.registers, 8));
  });
  return resources;
}

/// The attributes leave this out for a function that calls itself. So it is read from the
/// instruction that lowers the stack pointer, which has one form from sm_75 on.
u32 read_frame_bytes(std::string_view cubin, std::string_view kernel, std::string_view function) {
  constexpr u64 kInstructionBytes = 16;
  constexpr u32 kAdd3ToStackPointer = 0x01017810, kAddToStackPointer = 0x01017836;
  const ElfFile elf(cubin);
  const std::string_view symbols = elf.section(".symtab");
  const std::string_view names = elf.section(".strtab");
  // Without separate compilation, each kernel has a copy of its own.
  const std::string copy = text("$", kernel, "$", function);
  for (u64 at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = field<Elf64_Sym>(symbols, at);
    const std::string_view name = string_at(names, symbol.st_name);
    if ((name != function && name != copy) || symbol.st_shndx >= elf.sections().size()) continue;
    const std::string_view code =
        slice(elf.contents(elf.sections()[symbol.st_shndx]), symbol.st_value, symbol.st_size);
    for (u64 start = 0; start < code.size(); start += kInstructionBytes) {
      const auto head = field<u32>(code, start);
      const auto step = field<i32>(code, start + 4);
      if ((head == kAdd3ToStackPointer || head == kAddToStackPointer) && step < 0)
        return 0U - static_cast<u32>(step);
    }
  }
  return 0;
}

}  // namespace sim::ptx
