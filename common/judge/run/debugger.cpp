#include "judge/run/debugger.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/simulator.hpp"

namespace kernelcraft {
namespace {

// The batch is handed on in one variable of the environment, for which Linux allows 128 KiB.
constexpr std::size_t kLargestBatchBytes = 100'000;

}  // namespace

std::vector<std::string> split_commands(std::string_view script) {
  if (script.size() > kLargestBatchBytes) {
    throw CourseError(fmt::format("--batch takes at most {} bytes. Longer scripts can be piped in.",
                                  grouped(kLargestBatchBytes)));
  }
  std::vector<std::string> commands;
  for (std::string_view line : split_lines(script)) {
    while (!(line = trim(line)).empty() && !line.starts_with('#')) {
      std::size_t end = line.find(';');
      while (end - 1 < line.size() && line.substr(end - 1).starts_with("';'"))
        end = line.find(';', end + 1);
      if (end != 0) commands.emplace_back(trim(line.substr(0, end)));
      line = end == std::string_view::npos ? "" : line.substr(end + 1);
    }
  }
  return commands;
}

void build_debugger(const Course& course) {
  const Exit fetch =
      run({.arguments = {course.root / "tools/fetch", "debugger", course.build_dir},
           .on_output = [](std::string_view text) { write_all(STDERR_FILENO, text); }});
  if (!fetch.succeeded())
    throw CourseError("The debugger needs libdwarf and libedit, which could not be fetched.");
  build_targets(course, {kSimulatorTarget, "debugger"});
}

std::map<std::string, std::string> debugger_environment(const Course& course,
                                                        const Compilation& compiled,
                                                        const fs::path& source, std::uint64_t seed,
                                                        Capability needed, const Batch& batch) {
  std::map<std::string, std::string> environment = simulator_environment(course, seed, "", needed);
  environment["LD_LIBRARY_PATH"].insert(0,
                                        (course.build_dir / "common/sim/debugger").string() + ":");
  environment[kNvccFilesVariable] = compiled.folder.path();
  for (const auto& [copy, original] : compiled.sources) {
    if (original == source) environment["KERNELCRAFT_DEBUG_SOURCE"] = copy;
  }
  if (batch) environment["KERNELCRAFT_DEBUG_BATCH"] = join(*batch, "\n");
  return environment;
}

std::vector<std::string> cuda_gdb_call(const Course& course, const Batch& batch) {
  const std::optional<std::string> program = find_cuda_tool(course, "cuda-gdb");
  if (!program) {
    throw CourseError(
        fmt::format("cuda-gdb is not installed. {} says where to get it. Without --backend gpu, "
                    "debug uses the simulator.",
                    shown(course.root / "docs/debugger.md")));
  }
  // A test loads the answer only once it is running.
  std::vector<std::string> call{*program, "-quiet", "-ex", "set breakpoint pending on"};
  if (batch) {
    call.emplace_back("-batch");
    for (const std::string& command : *batch) call.insert(call.end(), {"-ex", command});
  }
  call.emplace_back("--args");
  return call;
}

}  // namespace kernelcraft
