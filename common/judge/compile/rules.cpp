#include "judge/compile/rules.hpp"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/own_files.hpp"
#include "ptx/statements.hpp"

namespace kernelcraft {
namespace {

using Breach = std::optional<std::string>;

struct Library {
  std::string_view prefix;  // of its headers, and of its functions
  std::string_view name;
};

constexpr std::array<Library, 7> kLibraries{{{"cub/", "CUB"},
                                             {"thrust/", "Thrust"},
                                             {"cublas", "cuBLAS"},
                                             {"cusparse", "cuSPARSE"},
                                             {"cudnn", "cuDNN"},
                                             {"cufft", "cuFFT"},
                                             {"npp", "NPP"}}};

std::string own_kernel_wanted(std::string_view how, const Library& library) {
  return fmt::format("The answer {} {}. This exercise is about writing the kernel yourself.", how,
                     library.name);
}

std::string relative_to(const fs::path& path, const fs::path& folder) {
  return path.lexically_relative(fs::weakly_canonical(folder));
}

bool is_allowed(const Library& library, const Exercise& exercise) {
  if (library.name == "CUB" || library.name == "Thrust") return exercise.allows_cub_and_thrust;
  return std::ranges::count(exercise.libraries, library.prefix) > 0;
}

Breach forbidden_header(const Course& course, const Exercise& exercise,
                        const Compilation& compilation) {
  // Headers come in the order of inclusion, so the library named is the one that was asked for.
  for (const fs::path& header : compilation.headers()) {
    if (relative_to(header, course.root).starts_with("solutions/") ||
        relative_to(header, course.root / kPrivateTree).starts_with("solutions/")) {
      return "The answer includes a reference solution.";
    }
    std::string name = relative_to(header, course.cuda_include_dir);
    if (name.starts_with("cccl/")) name.erase(0, name.find('/') + 1);
    for (const Library& library : kLibraries) {
      if (name.starts_with(library.prefix) && !is_allowed(library, exercise))
        return own_kernel_wanted("includes", library);
    }
  }
  return std::nullopt;
}

// What would be missing when the answer is handed in.
Breach foreign_header(const Exercise& exercise, const fs::path& source,
                      const Compilation& compilation) {
  const fs::path folder = fs::absolute(source).parent_path();
  std::set<fs::path> own;
  std::vector<std::string> texts{read_source(source)};
  for (const auto& [path, text] : own_files_beside(source)) {
    own.insert(fs::weakly_canonical(folder / path));
    texts.push_back(text);
  }
  std::vector<fs::path> included = compilation.headers_beside();
  const std::vector<fs::path> all = compilation.headers();
  for (const std::string& text : texts) {
    for (const fs::path name : quoted_includes(text)) {
      if (name.is_absolute() && std::ranges::count(all, fs::weakly_canonical(name)) > 0)
        included.push_back(name);
    }
  }
  for (const fs::path& header : included) {
    const bool is_supplied = !relative_to(header, exercise.folder.parent_path()).starts_with("..");
    if (is_supplied || own.contains(header)) continue;
    return fmt::format(
        "The answer includes {}, which would not be handed in with it. An answer may have {} files "
        "of its own, in its folder or below, and must name each in a line #include \"NAME\".",
        shown(header), kMostOwnFiles);
  }
  return std::nullopt;
}

Breach forbidden_import(const Exercise& exercise, const std::vector<std::string>& imports) {
  for (const std::string& symbol : imports) {
    for (const Library& library : kLibraries) {
      if (symbol.starts_with(library.prefix) && !is_allowed(library, exercise))
        return own_kernel_wanted("calls", library);
    }
    if (contains(symbol, "11kernelcraft")) {
      return "The answer calls into the course's own harness, which is not there for answers.";
    }
    // NVTX's header loads the profiler's library, if there is one.
    const bool is_for_nvtx =
        symbol == "dlopen" && std::ranges::count(exercise.libraries, "nvtx") > 0;
    if ((symbol == "dlopen" || symbol == "dlmopen") && !is_for_nvtx) {
      return "The answer loads another library while it runs. All of its work must be in the file.";
    }
    if (symbol == "cudaDeviceReset") {
      return "The answer calls cudaDeviceReset, which destroys its caller's memory and streams "
             "too. Free what you allocated, and nothing else.";
    }
  }
  return std::nullopt;
}

Breach broken_ptx_rule(const Exercise& exercise, const Compilation& compilation) {
  constexpr std::size_t kLongestWord = 200;  // std::regex recurses for each character
  const std::string ptx = compilation.ptx();
  std::set<std::string> opcodes;
  std::set<std::string> callees;
  for (const PtxStatement& statement : ptx_statements(ptx)) {
    opcodes.emplace(statement.opcode.substr(0, kLongestWord));
    const std::string_view callee = callee_of(statement);
    if (!callee.empty()) callees.emplace(callee.substr(0, kLongestWord));
  }
  if (!exercise.is_host_only && !opcodes.contains(".entry")) {
    return "The file has no kernel. The work belongs in a __global__ function.";
  }
  for (const PtxRule& rule : exercise.ptx_rules) {
    const std::regex pattern(rule.pattern);
    const auto matches = [&](const std::string& word) { return std::regex_search(word, pattern); };
    const bool is_used = std::ranges::any_of(rule.is_about_calls ? callees : opcodes, matches);
    if (is_used == rule.forbids) return rule.message;
  }
  return std::nullopt;
}

}  // namespace

Check check_rules(const Course& course, const Exercise& exercise, const fs::path& source,
                  const Compilation& compilation) {
  Breach breach = forbidden_header(course, exercise, compilation);
  if (!breach) breach = foreign_header(exercise, source, compilation);
  if (!breach) breach = forbidden_import(exercise, compilation.imports());
  if (!breach) breach = broken_ptx_rule(exercise, compilation);
  return {Kind::build, "follows the exercise's rules", breach ? Status::failed : Status::passed,
          breach.value_or("")};
}

}  // namespace kernelcraft
