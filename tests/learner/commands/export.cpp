// ./course export.

#include <cstdlib>

#include "base/process.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

const fs::path kSoftmaxFolder = kSourceDir / "chapters/09-language-model/softmax";

TEST_CASE("export compiles the learner's answer into a package, and can do so again") {
  const Learner learner;
  const Reply reply = learner.type({"export", "softmax", "--out", "my kernels"});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, says("kernelcraft_ops.softmax") && says("has not passed") &&
                            says("pip install './my kernels'"));
  const fs::path package = learner.home / "my kernels/kernelcraft_ops";
  CHECK(read_file(package / "__init__.py") == "from .op_softmax import softmax\n");
  CHECK_THAT(read_file(package / "op_softmax.py"),
             says("def softmax(x: torch.Tensor) -> torch.Tensor:"));
  const std::string library = read_file(package / "op_softmax.bin");
  CHECK(contains(library, "kernelcraft_launch"));

  for (const auto& [source, complaint] :
       {std::pair<std::string, std::string>(source_with_undefined("oops"), "oops"),
        {"void softmax(int) {}\n", "does not define softmax"}}) {
    write_file(learner.answer.parent_path() / "softmax.cu", source);
    const Reply again = learner.type({"export", "softmax", "--out", "my kernels"});
    CHECK(again.status == 1);
    CHECK_THAT(again.err, says("Nothing was exported") && says(complaint));
    CHECK(read_file(package / "op_softmax.bin") == library);
  }
}

TEST_CASE("export refuses a folder that is not its own, and an exercise without a table") {
  const Learner learner;
  write_file(learner.home / "mine/pyproject.toml", "[project]\n");
  for (const char* out : {"mine", "mine/pyproject.toml"}) {
    const Reply reply = learner.type({"export", "softmax", "--out", out});
    CHECK(reply.status == 2);
    CHECK_THAT(reply.err, says("Name a new folder"));
  }
  CHECK(read_file(learner.home / "mine/pyproject.toml") == "[project]\n");
  CHECK(learner.type({"export", "softmax", "--out", ""}).status == 2);

  const Reply reply = learner.type({"export", "softmax", "vector-add", "--out", "new"});
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, says("vector-add cannot be exported") && says("These can: softmax"));
  CHECK_FALSE(fs::exists(learner.home / "new"));
}

TEST_CASE("export finds a table that is malformed, or that disagrees with api.hpp") {
  Learner learner;
  const fs::path folder = learner.use_private_copy().parent_path() / "softmax";
  fs::copy(kSoftmaxFolder, folder);
  const auto complaint_after = [&](std::string_view from, std::string_view to) {
    write_file(folder / "operator.toml",
               replace_all(read_file(kSoftmaxFolder / "operator.toml"), from, to));
    const Reply reply = learner.type({"export", "softmax", "--out", "new"});
    CHECK(reply.status != 0);
    return reply.err;
  };
  CHECK_THAT(complaint_after("bf16", "half"), says("operator.toml:4") && says("must be bf16"));
  CHECK_THAT(complaint_after("returns", "writes"), says("operator.toml:5") && says("one of"));
  CHECK_THAT(complaint_after("\"int\"", "\"float\""), says("does not compile"));
}

TEST_CASE("the exported solutions work in PyTorch") {
  const char* python = std::getenv("KERNELCRAFT_TORCH_PYTHON");
  if (python == nullptr) SKIP("Set KERNELCRAFT_TORCH_PYTHON, as docs/pytorch.md describes.");
  Learner learner;
  learner.environment.erase("CUDA_VISIBLE_DEVICES");
  std::vector<std::string> words{"export", "--solution", "--out", "package"};
  for (const auto& entry : fs::directory_iterator(kSoftmaxFolder.parent_path())) {
    if (fs::exists(entry.path() / "operator.toml")) words.push_back(entry.path().filename());
  }
  REQUIRE(learner.type(words).status == 0);

  const fs::path installed = learner.home / "installed";
  const Exit pip = run({.arguments = {python, "-m", "pip", "install", "--no-deps", "--target",
                                      installed, learner.home / "package"}});
  INFO(pip.output);
  REQUIRE(pip.succeeded());

  Command tests{.arguments = {python, kSourceDir / "tests/learner/commands/exported_operators.py"},
                .environment = {{"PYTHONPATH", installed}}};
  if (!run({.arguments = {python, "-c", "import torch; torch.cuda.init()"}}).succeeded()) {
    tests.environment["LD_LIBRARY_PATH"] = kBuildDir / "common/sim";
    tests.environment["LD_PRELOAD"] = kBuildDir / "common/sim/libcudart.so";
  }
  const Exit exit = run(tests);
  INFO(exit.output);
  CHECK(exit.succeeded());
}

}  // namespace
}  // namespace kernelcraft
