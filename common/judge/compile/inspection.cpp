#include "judge/compile/inspection.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/vendor.hpp"

namespace kernelcraft {
namespace {

struct FileKind {
  std::string_view ending;
  const char* description;
};

constexpr std::array<FileKind, 9> kKinds{{
    {".cpp4.ii", "the source, preprocessed for the host pass"},
    {".cpp1.ii", "the source, preprocessed for a device pass"},
    {".ptx", "PTX"},
    {".ltoir", "what the linker optimises"},
    {".cubin", "machine code"},
    {".sass", "machine code, as text"},
    {".fatbin", "the images that are embedded"},
    {".cudafe1.cpp", "the host code, without kernels and <<< >>>"},
    {".cudafe1.stub.c", "what launches and registers the kernels"},
}};

void disassemble_cubins(const Course& course, const fs::path& folder) {
  require_parts(course, {"cuobjdump"});
  const fs::path cuobjdump = find_cuda_tool(course, "cuobjdump").value();
  const fs::path nvdisasm = find_cuda_tool(course, "nvdisasm").value();
  const std::vector<fs::path> files(fs::directory_iterator(folder), {});
  for (fs::path file : files) {
    if (file.extension() != ".cubin") continue;
    std::string listing;  // it can be longer than what Exit holds
    const Exit exit = run({.arguments = {cuobjdump, "-sass", file.filename()},
                           .directory = folder,
                           .environment = {{"NVDISASM_PATH", nvdisasm.parent_path()}},
                           .on_output = [&](std::string_view text) { listing += text; }});
    if (!exit.succeeded()) throw CourseError("cuobjdump failed. " + exit.output);
    write_file(file.replace_extension(".sass"), listing);
  }
}

}  // namespace

std::vector<Artefact> keep_artefacts(const Course& course, const Compilation& compilation,
                                     const fs::path& folder, bool disassemble) {
  if (disassemble) disassemble_cubins(course, compilation.folder.path());
  std::vector<fs::path> files(fs::directory_iterator(compilation.folder.path()), {});
  std::ranges::sort(files);
  // nvcc always runs a device link, but without relocatable code its result is empty.
  if (std::ranges::count(compilation.commands.front(), "-rdc=true") == 0) {
    std::erase_if(files, [](const fs::path& file) {
      return file.filename().string().starts_with("output_dlink");
    });
  }

  fs::remove_all(folder);
  std::vector<Artefact> kept{{folder / "steps.txt", "the programs that nvcc runs, from --dryrun"}};
  write_file(kept.front().path, compilation.steps());
  for (const FileKind& kind : kKinds) {
    for (const fs::path& file : files) {
      if (!file.string().ends_with(kind.ending)) continue;
      kept.push_back({folder / file.filename(), kind.description});
      fs::copy_file(file, kept.back().path);
    }
  }
  return kept;
}

}  // namespace kernelcraft
