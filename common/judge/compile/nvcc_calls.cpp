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

// Beside -gencode, nvcc takes -dlto only for a link. When compiling it is spelt code=lto_XY.
bool respells_lto(const OptionLines& asked) {
  return asked.has("-dlto") && !asked.chooses_targets();
}

}  // namespace

std::string object_of(const std::string& source) { return fs::path(source).stem().string() + ".o"; }

Arguments compiling_call(const Course& course, const OptionLines& asked, const std::string& source,
                         const Arguments& flags) {
  const bool is_lto = respells_lto(asked);
  Arguments options = asked.options;
  if (is_lto) std::erase(options, "-dlto");
  if (is_lto && !asked.has("-rdc")) options.emplace_back("-rdc=true");  // -dlto implies it
  return joined({course_flags(course, asked),
                 targets(course, asked, is_lto ? "lto" : "sm"),
                 options,
                 {"-c", source, "-o", object_of(source)},
                 flags});
}

Arguments linking_call(const Course& course, const OptionLines& asked, const Arguments& inputs,
                       const std::string& output, const Arguments& flags) {
  return joined({course_flags(course, asked),
                 targets(course, asked, "sm"),
                 asked.options,
                 inputs,
                 {"-o", output},
                 flags});
}

std::vector<Arguments> nvcc_calls(const Course& course, const NvccJob& job) {
  if (job.further_sources.empty() && !respells_lto(job.asked)) {
    return {linking_call(course, job.asked, joined({job.source_flags, {job.source}}), job.output,
                         job.flags)};
  }
  std::vector<Arguments> calls{
      compiling_call(course, job.asked, job.source, joined({job.source_flags, job.flags}))};
  Arguments objects{object_of(job.source)};
  for (const std::string& source : job.further_sources) {
    calls.push_back(compiling_call(course, job.asked, source, job.flags));
    objects.push_back(object_of(source));
  }
  calls.push_back(linking_call(course, job.asked, objects, job.output, job.flags));
  return calls;
}

// nvcc tells its linker to load the optimiser from nvvm/lib64, and no option changes that. Toolkits
// that were put together from Python packages have it in lib.
std::string nvcc_for(const Course& course, const OptionLines& asked, const fs::path& folder) {
  if (!asked.has("-dlto")) return course.nvcc;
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
