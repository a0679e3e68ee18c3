#include "judge/compile/nvcc_calls.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/files.hpp"

namespace kernelcraft {
namespace {

Arguments joined(std::initializer_list<Arguments> lists) {
  Arguments all;
  for (const Arguments& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

// The course's own, without those that would repeat or contradict what the file asks for.
Arguments course_flags(const Course& course, const OptionLines& asked) {
  Arguments flags = course.nvcc_flags;
  // Line information puts a copy of the PTX in every cubin, which would falsify their sizes.
  if (asked.has("-G") || asked.has("-lineinfo") || asked.chooses_targets())
    std::erase(flags, "-lineinfo");
  if (asked.has("-O")) std::erase(flags, "-O3");
  return flags;
}

// `kind` is sm for native code, or lto for what the linker optimises. PTX serves later GPUs,
// and the simulator.
Arguments targets(const Course& course, const OptionLines& asked, std::string_view kind) {
  Arguments flags;
  if (asked.chooses_targets()) return flags;
  for (const int number : course.architectures) {
    const std::string each = std::to_string(number) + (course.is_architecture_specific ? "a" : "");
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code={1}_{0}", each, kind));
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", each));
  }
  return flags;
}

}  // namespace

std::vector<Arguments> nvcc_calls(const Course& course, const NvccJob& job) {
  const OptionLines& asked = job.asked;
  const Arguments first = course_flags(course, asked);
  const Arguments linking = joined({first, targets(course, asked, "sm"), asked.options});
  // Beside -gencode, nvcc takes -dlto only for a link. When compiling it is spelt code=lto_XY.
  const bool respells_lto = asked.has("-dlto") && !asked.chooses_targets();
  if (job.further_sources.empty() && !respells_lto) {
    return {joined({linking, job.source_flags, {job.source, "-o", job.output}, job.flags})};
  }

  Arguments compiling =
      joined({first, targets(course, asked, respells_lto ? "lto" : "sm"), asked.options});
  if (respells_lto) std::erase(compiling, "-dlto");
  if (respells_lto && !asked.has("-rdc")) compiling.emplace_back("-rdc=true");  // -dlto implies it
  std::vector<Arguments> calls;
  Arguments objects;
  for (const std::string& source : joined({{job.source}, job.further_sources})) {
    objects.push_back(fs::path(source).stem().string() + ".o");
    calls.push_back(joined({compiling,
                            source == job.source ? job.source_flags : Arguments(),
                            {"-c", source, "-o", objects.back()},
                            job.flags}));
  }
  calls.push_back(joined({linking, objects, {"-o", job.output}, job.flags}));
  return calls;
}

// nvcc tells its linker to load the optimiser from nvvm/lib64, and no option changes that. Toolkits
// that were put together from Python packages have it in lib.
std::string nvcc_for(const Course& course, const NvccJob& job, const fs::path& folder) {
  if (!job.asked.has("-dlto")) return course.nvcc;
  const fs::path top = fs::canonical(course.cuda_bin_dir).parent_path();
  const fs::path optimiser = course.cuda_library_dir / "libnvvm.so.4";
  if (!fs::exists(top / "nvvm") || fs::exists(top / "nvvm/lib64") || !fs::exists(optimiser)) {
    return course.nvcc;
  }
  const fs::path mended = folder / "toolkit";
  fs::create_directories(mended / "bin");
  fs::create_directories(mended / "nvvm/lib64");
  fs::create_symlink(optimiser, mended / "nvvm/lib64/libnvvm.so");
  for (const char* part : {".", "bin", "nvvm"}) {
    for (const fs::path& entry : fs::directory_iterator(top / part)) {
      const fs::path link = mended / part / entry.filename();
      if (!fs::exists(link)) fs::create_symlink(entry, link);
    }
  }
  return "toolkit/bin/nvcc";
}

}  // namespace kernelcraft
