#include "judge/run/simulator.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "judge/compile/ninja.hpp"

namespace kernelcraft {

std::map<std::string, std::string> simulator_environment(const Course& course, std::uint64_t seed,
                                                         const std::filesystem::path& report,
                                                         Capability needed) {
  std::map<std::string, std::string> environment = course.runtime_environment();
  environment["LD_LIBRARY_PATH"].insert(0, (course.build_dir / "common/sim").string() + ":");
  environment["KERNELCRAFT_SIM_SEED"] = std::to_string(seed);
  environment["KERNELCRAFT_SIM_REPORT"] = report;
  // Otherwise it follows the code that has been loaded, and the test's own is loaded first.
  if (shortfall(std::ranges::max(course.architectures), needed)) {
    environment["KERNELCRAFT_SIM_CC"] = std::to_string(needed.number);
  }
  return environment;
}

SimulatedRun simulate(const Course& course, Command command, std::uint64_t seed,
                      Capability needed) {
  build_targets(course, {kSimulatorTarget});
  const TempDir folder;
  const fs::path report_file = folder.path() / "report.json";
  for (auto& [name, value] : simulator_environment(course, seed, report_file, needed)) {
    command.environment[name] = std::move(value);
  }
  SimulatedRun simulated{run(command), std::nullopt};
  if (fs::exists(report_file)) simulated.report = parse_sim_report(read_file(report_file));
  return simulated;
}

}  // namespace kernelcraft
