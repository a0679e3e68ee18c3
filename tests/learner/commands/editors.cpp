// clangd in a fresh workspace, and the notebook in a Jupyter kernel.

#include <nlohmann/json.hpp>

#include "base/parallel.hpp"
#include "base/process.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

using nlohmann::json;

// Runs shell code that may use the functions of the launcher.
Exit with_toolchain(const std::string& code, const std::vector<std::string>& words = {}) {
  Command command{.arguments = {"bash", "-c", "source \"$0\" && " + code,
                                kSourceDir / "tools/toolchain/load.sh"}};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  return run(command);
}

struct LearnerWithEditor : Learner {
  LearnerWithEditor() { check_source(source_with_undefined("misspelt")); }

  // Without the option, clangd would also try its refactorings everywhere, and count each that
  // does not apply as an error.
  static Exit clangd(const fs::path& file) {
    return run({.arguments = {kSourceDir / "tools/clangd", "--check=" + file.string(),
                              "--check-locations=false", "--log=error"}});
  }

  void require_no_errors_in(const std::vector<fs::path>& folders) const {
    std::vector<Exit> exits(folders.size());
    parallel_for(folders.size(), [&](std::size_t i) {
      const fs::path file = answer.parent_path() / (folders[i].filename().string() + ".cu");
      write_file(file, read_file(folders[i] / "starter.cu"));
      exits[i] = clangd(file);
    });
    for (std::size_t i = 0; i < folders.size(); ++i) {
      CAPTURE(folders[i], exits[i].output);
      CHECK((exits[i].succeeded() && exits[i].output.empty()));
    }
  }
};

TEST_CASE_METHOD(LearnerWithEditor, "clangd finds a real error, and none in a sample of starters") {
  if (!with_toolchain("part_is_installed lint").succeeded())
    SKIP("The course's clangd is not installed. tools/clangd --version installs it.");
  CHECK_THAT(clangd(answer).output, says("undeclared identifier 'misspelt'"));
  const fs::path chapters = kSourceDir / "chapters";
  require_no_errors_in({chapters / "01-thread-hierarchy/vector-add",
                        chapters / "03-dynamic-parallelism/tail-launch",
                        chapters / "06-video-codec/nvdec-decode"});
}

TEST_CASE_METHOD(LearnerWithEditor, "clangd finds no error in any starter", "[.slow]") {
  // The headers of a library come with the first check of an exercise that needs it.
  std::vector<fs::path> folders;
  for (const auto& entry : fs::recursive_directory_iterator(kSourceDir / "chapters")) {
    const fs::path& file = entry.path();
    if (file.filename() != "exercise.toml") continue;
    folders.push_back(file.parent_path());
    if (contains(read_file(file), "\nlibraries")) type({"inspect", folders.back().filename()});
  }
  REQUIRE(folders.size() > 50);
  require_no_errors_in(folders);
}

TEST_CASE_METHOD(Learner, "the notebook sets the course up, and checks an answer", "[.slow]") {
  if (!fs::exists(kSourceDir / ".git")) SKIP("It needs a git clone.");
  const auto cell_of = [](const std::string& id, const std::string& source) {
    return json{{"cell_type", "code"},        {"id", id},         {"metadata", json::object()},
                {"execution_count", nullptr}, {"source", source}, {"outputs", json::array()}};
  };
  json notebook = json::parse(read_file(kSourceDir / "docs/kernelcraft.ipynb"));
  json& cells = notebook.at("cells");
  REQUIRE(cells.at(1).at("id") == "settings");
  cells[1] = cell_of("settings", "SOURCE, WORKSPACE, FOLDER = " +
                                     json{kSourceDir, answer.parent_path(), home / "copy"}.dump());
  const std::string solution =
      read_file(kSourceDir / "solutions/01-thread-hierarchy/vector-add.cu");
  cells.push_back(cell_of("offer", "get_ipython().set_next_input = print\n%answer vector-add"));
  cells.push_back(cell_of("wrong", "%%answer vector-add\nint value = misspelt;\n"));
  cells.push_back(cell_of("right", "%%answer vector-add\n" + solution));
  write_file(home / "notebook.ipynb", notebook.dump());
  write_file(answer, "// Yesterday's work.\n");

  const Exit exit = with_toolchain(
      R"(install_part notebook && bin=$(part_prefix notebook)/bin && unset KERNELCRAFT_BUILD_DIR && )"
      R"(PATH=$bin:$PATH IPYTHONDIR=$1 JUPYTER_DATA_DIR=$1 "$bin/jupyter-execute" --inplace "$1/notebook.ipynb")",
      {home});
  INFO(exit.output);
  REQUIRE(exit.succeeded());
  std::map<std::string, std::string> shown;
  const json executed = json::parse(read_file(home / "notebook.ipynb"));
  for (const json& cell : executed.at("cells"))
    shown[cell.at("id")] = cell.value("outputs", json()).dump();
  CHECK_THAT(shown["lesson"], says("# Kernels, blocks and grids") && says("## Contract"));
  CHECK_THAT(shown["offer"], says("%%answer vector-add\\n") && says("Yesterday"));
  CHECK_THAT(shown["list"], says("0 of "));
  CHECK_THAT(shown["wrong"], says("is kept in") && says("vector-add.cu:2: error"));
  CHECK_THAT(shown["right"], says("Passed") && !says("is kept in"));
  CHECK_THAT(read_file(answer.parent_path() / "progress.json"), says("passed"));
  CHECK(read_file(*fs::directory_iterator(home / "my work/backups")) == "// Yesterday's work.\n");
}

}  // namespace
}  // namespace kernelcraft
