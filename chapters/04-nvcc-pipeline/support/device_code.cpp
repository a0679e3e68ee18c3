#include "device_code.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <iterator>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/session.hpp"
#include "support/ptx_text.hpp"

namespace kernelcraft {
namespace {

std::vector<Fatbinary> fatbinaries_in(std::string_view section_name) {
  static const std::string module = read_file(session().plan.answer);
  std::string_view rest = sim::ptx::elf_section(module, section_name);
  std::vector<Fatbinary> found;
  // The linker has put them one after another, with zeros between them for alignment.
  for (std::size_t start = 0; (start = rest.find_first_not_of('\0')) != std::string_view::npos;) {
    rest.remove_prefix(start);
    const std::string_view fatbin = rest.substr(0, sim::ptx::fatbin_at(rest.data()).size());
    found.push_back({fatbin.size(), sim::ptx::read_fatbin(fatbin)});
    rest.remove_prefix(fatbin.size());
  }
  return found;
}

std::vector<Image> images_in(const std::vector<Fatbinary>& fatbinaries, Image::Kind kind) {
  std::vector<Image> found;
  for (const Fatbinary& each : fatbinaries) {
    std::ranges::copy(each.of_kind(kind), std::back_inserter(found));
  }
  std::ranges::stable_sort(found, {}, &Image::architecture);
  return found;
}

}  // namespace

std::vector<Image> Fatbinary::of_kind(Image::Kind kind) const {
  std::vector<Image> found = images;
  std::erase_if(found, [&](const Image& image) { return image.kind != kind; });
  return found;
}

std::vector<Fatbinary> loadable_fatbinaries() { return fatbinaries_in(".nv_fatbin"); }

std::vector<Image> loadable_images(Image::Kind kind) {
  return images_in(loadable_fatbinaries(), kind);
}

std::vector<Image> relocatable_ptx() {
  return images_in(fatbinaries_in("__nv_relfatbin"), Image::Kind::Ptx);
}

std::string_view target_of(std::string_view ptx) {
  constexpr std::string_view kDirective = ".target ";
  for (const std::string_view line : split_lines(ptx)) {
    if (line.starts_with(kDirective)) return trim(line.substr(kDirective.size()));
  }
  return {};
}

std::vector<std::string> kernels_in(std::string_view ptx) {
  std::vector<std::string> names;
  for (const PtxStatement& statement : ptx_statements(ptx)) {
    if (statement.opcode != ".entry") continue;
    names.emplace_back(statement.operands.substr(0, statement.operands.find('(')));
  }
  return names;
}

bool has_instruction(std::string_view ptx, std::string_view start) {
  return std::ranges::any_of(ptx_statements(ptx), [&](const PtxStatement& statement) {
    return statement.opcode.starts_with(start);
  });
}

bool driver_reads_our_ptx() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess && version >= CUDART_VERSION;
}

}  // namespace kernelcraft
