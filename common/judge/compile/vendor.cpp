#include "judge/compile/vendor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <regex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/catalog/manifest.hpp"

namespace kernelcraft {
namespace {

constexpr std::string_view kProgram = "cuobjdump";

bool can_be_fetched(const std::string& part) {
  return part == kProgram || std::ranges::count(kFetchedLibraries, part) > 0;
}

// The names of a library's headers and functions begin with its own.
constexpr std::array kLinkedLibraries{"cublas", "cublasLt", "cudnn",     "cufft",    "cufftw",
                                      "cufile", "cupti",    "curand",    "cusolver", "cusparse",
                                      "nccl",   "npp",      "nvJitLink", "nvjpeg",   "nvrtc"};

// Some parts are headers alone.
bool is_linked(const std::string& part) { return std::ranges::count(kLinkedLibraries, part) > 0; }

// The header whose presence shows that a part is there. tools/toolchain/vendor.sh knows them too.
std::string header_of(const std::string& part) {
  if (part == "cusolver") return "cusolverDn.h";
  return part == "nvtx" ? "nvtx3/nvToolsExt.h" : part + ".h";
}

}  // namespace

std::set<std::string> libraries_named_in(std::string_view name) {
  std::set<std::string> libraries;
  for (const char* library : kLinkedLibraries) {
    if (name.starts_with(library)) libraries.insert(library);
  }
  return libraries;
}

std::optional<std::string> part_with_header(std::string_view name) {
  if (name.starts_with("nvToolsExt")) return "nvtx";
  for (const char* part : kFetchedLibraries) {
    if (name.starts_with(part)) return part;
  }
  return std::nullopt;
}

std::vector<std::string> libraries_included_by(const std::string& source_text) {
  static const std::regex kInclude(R"(^\s*#\s*include\s*[<"]([\w.]+))");
  std::set<std::string> found;
  for (const std::string_view line : split_lines(source_text)) {
    std::match_results<std::string_view::const_iterator> match;
    if (line.size() < 200 && std::regex_search(line.begin(), line.end(), match, kInclude))
      found.merge(libraries_named_in(match.str(1)));
  }
  return {found.begin(), found.end()};
}

bool needs_device(const std::string& library) {
  return is_linked(library) && library != "nvrtc" && library != "nvJitLink";
}

std::vector<std::string> link_flags_for(const std::string& library) {
  if (!is_linked(library)) return {};
  if (library != "npp") return {"-l" + library};
  // NPP comes in pieces, and loading one that is not used would take time.
  return {"-Xlinker=--as-needed",
          "-lnppial",
          "-lnppicc",
          "-lnppidei",
          "-lnppif",
          "-lnppig",
          "-lnppim",
          "-lnppist",
          "-lnppisu",
          "-lnppitc",
          "-lnpps",
          "-lnppc"};
}

std::optional<std::string> find_cuda_tool(const Course& course, const std::string& name) {
  const char* path = std::getenv("PATH");
  const std::string folders = join({course.cuda_bin_dir, course.vendor_prefix / "bin",
                                    replace_all(path == nullptr ? "" : path, ":", "\n")},
                                   "\n");
  for (const std::string_view folder : split_lines(folders)) {
    std::string program = fs::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0 && fs::is_regular_file(program)) return program;
  }
  return std::nullopt;
}

bool is_installed(const Course& course, const std::string& part) {
  if (part == kProgram) return find_cuda_tool(course, part) && find_cuda_tool(course, "nvdisasm");
  const std::string header = header_of(part);
  return fs::exists(course.cuda_include_dir / header) ||
         fs::exists(course.vendor_prefix / "include" / header);
}

std::optional<std::string> obtain(const Course& course, const std::string& part) {
  static std::mutex mutex;
  static std::map<std::string, std::string> failures;  // so that each is waited for once
  const std::scoped_lock turn(mutex);
  if (is_installed(course, part)) return std::nullopt;
  if (!can_be_fetched(part)) {
    return fmt::format("The CUDA toolkit here lacks {}. Install it as you did the toolkit.", part);
  }
  if (!failures.contains(part)) {
    // Standard output may be JSON, so all that the script says goes to standard error.
    run({.arguments = {course.root / "tools/fetch", part, course.cuda_version,
                       course.vendor_prefix},
         .on_output = [](std::string_view text) { write_all(STDERR_FILENO, text); }});
    if (is_installed(course, part)) return std::nullopt;
    failures[part] =
        fmt::format("The CUDA toolkit here lacks {}, and it could not be fetched.", part);
  }
  return failures[part];
}

void require_parts(const Course& course, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (const auto failure = obtain(course, part)) throw CourseError(*failure);
  }
}

}  // namespace kernelcraft
