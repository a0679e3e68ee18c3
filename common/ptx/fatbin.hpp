// Reads the containers in which nvcc embeds device code.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/basics.hpp"

namespace sim::ptx {

struct Image {
  enum class Kind { Ptx, Cubin, Lto, Other };

  Kind kind;
  int architecture;  ///< 75 for compute_75 or sm_75.
  bool is_specific;  ///< For a target such as sm_90a, which runs on that architecture alone.
  bool compressed;
  std::string_view contents;
};

/// The extent of a fatbin that is in memory, going by its header.
std::string_view fatbin_at(const void* start);

/// Throws Unsupported if the container is damaged.
std::vector<Image> read_fatbin(std::string_view fatbin);

/// The contents of a section of an ELF file; empty if it has none of that name. Throws Unsupported
/// if the file is damaged.
std::string_view elf_section(std::string_view elf, std::string_view name);

/// What ptxas decided for a kernel. PTX cannot tell.
struct KernelResources {
  u32 registers = 0;           ///< Zero if unknown.
  u32 stack_bytes = 0;         ///< Local arrays and spilled registers.
  u32 registers_at_start = 0;  ///< For setmaxnreg. Zero if there is none, or ptxas has ignored it.
};

/// Throws Unsupported if the cubin is damaged.
KernelResources read_resources(std::string_view cubin, std::string_view kernel);

/// What each call of a device function takes of the stack, in that kernel. Zero if ptxas has
/// inlined it.
u32 read_frame_bytes(std::string_view cubin, std::string_view kernel, std::string_view function);

}  // namespace sim::ptx
