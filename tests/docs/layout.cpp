// The direction of includes that docs/architecture.md describes.

#include <algorithm>
#include <set>

#include "helpers.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

using Layers = std::vector<std::string>;

const Layers kFolders{"base", "model", "ptx", "sim", "harness", "judge", "learner", "classroom"};
const Layers kSimulatorFolders{"sim/report", "sim/memory",       "sim/program",   "sim/machine",
                               "sim/decode", "sim/instructions", "sim/observers", "sim/runtime",
                               "sim/timing", "sim/libraries",    "sim/debugger"};

// Past the end if the path is in none of them.
std::size_t layer_of(const std::string& path, const Layers& layers) {
  const auto holds = [&](const std::string& layer) { return path.starts_with(layer + "/"); };
  return std::ranges::find_if(layers, holds) - layers.begin();
}

std::vector<std::string> upward_includes(const fs::path& common, const Layers& layers) {
  std::vector<std::string> found;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(common)) {
    if (!file.is_regular_file()) continue;
    const std::string path = file.path().lexically_relative(common);
    for (const std::string& name : quoted_includes(read_file(file))) {
      const std::size_t included = layer_of(name, layers);
      const bool is_upward = included < layers.size() && included > layer_of(path, layers);
      if (is_upward || name.starts_with("..")) found.push_back(join({path, name}, " includes "));
    }
  }
  return found;
}

std::set<std::string> folders_in(const std::string& prefix) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kSourceDir / "common" / prefix)) {
    if (entry.is_directory()) names.insert(prefix + entry.path().filename().string());
  }
  return names;
}

TEST_CASE("a folder of common/, or of the simulator, includes only those before it") {
  CHECK(folders_in("") == std::set(kFolders.begin(), kFolders.end()));
  CHECK(folders_in("sim/") == std::set(kSimulatorFolders.begin(), kSimulatorFolders.end()));
  for (const Layers& layers : {kFolders, kSimulatorFolders}) {
    const std::vector<std::string> upward = upward_includes(kSourceDir / "common", layers);
    CAPTURE(upward);
    CHECK(upward.empty());
  }

  const TempDir wrong;
  write_file(wrong.path() / "model/a.cpp", "#include \"base/b.hpp\"\n#include \"judge/c.hpp\"\n");
  CHECK(upward_includes(wrong.path(), kFolders) == Layers{"model/a.cpp includes judge/c.hpp"});
}

}  // namespace
}  // namespace kernelcraft
