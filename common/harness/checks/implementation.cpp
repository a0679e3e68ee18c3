#include "harness/implementation.hpp"

#include <dlfcn.h>
#include <sys/statvfs.h>

#include <fmt/format.h>

#include "base/demangle.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/session.hpp"
#include "ptx/elf.hpp"

namespace kernelcraft {
namespace {

struct Declaration {
  std::string name;
  std::string signature;  // as the demangler spells it: "vector_add(float const*, ...)"
};

std::vector<Declaration>& declarations() {
  static std::vector<Declaration> all;
  return all;
}

// Undoes the demangler's expansion of the two typedefs that nearly every signature has.
std::string as_written(std::string signature) {
  signature = replace_all(std::move(signature), "CUstream_st*", "cudaStream_t");
  signature = replace_all(std::move(signature), "unsigned long,", "std::size_t,");
  return replace_all(std::move(signature), "unsigned long)", "std::size_t)");
}

std::string describe_missing(const Declaration& wanted, const std::vector<std::string>& exports) {
  std::string text = fmt::format("The file does not define {}.", as_written(wanted.signature));
  for (const std::string& symbol : exports) {
    const std::string found = demangle_symbol(symbol);
    if (found.starts_with(wanted.name + "(") || contains(found, "::" + wanted.name + "(")) {
      return text + fmt::format(
                        "\nIt defines {}, which has another signature. The parameters must be "
                        "exactly those of api.hpp, and the function in no namespace.",
                        as_written(found));
    }
  }
  return text + "\nKeep the function's name and parameters as the starter has them.";
}

std::string describe_load_error(std::string_view error) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t at = error.find(kUndefined);
  if (at == std::string_view::npos) return fmt::format("The answer cannot be loaded: {}", error);
  return fmt::format(
      "The answer calls {}, which is declared but never defined. Only the C++ library and the CUDA "
      "runtime and driver are linked in.",
      as_written(demangle_symbol(std::string(error.substr(at + kUndefined.size())))));
}

// Some clusters mount /tmp so that no code can run from it. That is not the answer's fault.
void require_executable_mount(const std::string& module_path) {
  using FileSystem = struct statvfs;
  FileSystem mount{};
  if (statvfs(module_path.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0) return;
  throw CourseError(fmt::format(
      "{} is on a disk that is mounted with noexec, so it cannot be run. Set TMPDIR to a folder on "
      "another disk.",
      module_path));
}

}  // namespace

std::size_t declare_entry(const char* name, const std::type_info& type) {
  const std::string function_type = demangle_type(type.name());
  // The result's type may have parentheses too, so the parameters are found from the end.
  std::size_t parameters = function_type.rfind(')');
  for (int depth = 1; depth > 0;) {
    const char letter = function_type.at(--parameters);
    depth += static_cast<int>(letter == ')') - static_cast<int>(letter == '(');
  }
  declarations().push_back({name, name + function_type.substr(parameters)});
  return declarations().size() - 1;
}

void note_stream_argument() { session().answer_has_stream = true; }

Implementation::Implementation() : functions_(declarations().size()) {}

Implementation::Implementation(const std::string& module_path) {
  // An answer may call the driver without being linked to it. When simulating, this is the
  // simulator.
  dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
  // It is never closed: the CUDA runtime keeps pointers into it.
  void* module = dlopen(module_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    require_executable_mount(module_path);
    fault_ = describe_load_error(dlerror());
    return;
  }
  const std::vector<std::string> exports =
      sim::ptx::ElfFile(read_file(module_path)).dynamic_symbols().exports;
  for (const Declaration& wanted : declarations()) {
    void* function = nullptr;
    for (const std::string& symbol : exports) {
      if (demangle_symbol(symbol) == wanted.signature) function = dlsym(module, symbol.c_str());
    }
    if (function == nullptr && !fault_) fault_ = describe_missing(wanted, exports);
    functions_.push_back(function);
  }
}

}  // namespace kernelcraft
