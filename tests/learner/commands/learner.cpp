#include "learner.hpp"

#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "base/text.hpp"

namespace kernelcraft {

Learner::Learner()
    : environment{{"KERNELCRAFT_WORKSPACE", answer.parent_path()},
                  {"CUDA_VISIBLE_DEVICES", ""},
                  {"TERM", "xterm"},
                  {"NO_COLOR", ""}} {}

Reply Learner::type(const std::vector<std::string>& words) const {
  const TempDir streams;
  const fs::path err = streams.path() / "err";
  Command command{.arguments = {"sh", "-c", R"(exec "$@" 2>"$0")", err, program},
                  .directory = home,
                  .environment = environment,
                  .time_limit = Seconds(600)};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  const Exit exit = run(command);
  Reply reply{exit.code, exit.output, read_file(err)};
  CAPTURE(words, reply.out, reply.err);
  REQUIRE(exit.signal == 0);
  return reply;
}

Reply Learner::check(const std::vector<std::string>& options) const {
  std::vector<std::string> words{"check", "vector-add", "--backend", "gpu"};
  words.insert(words.end(), options.begin(), options.end());
  return type(words);
}

Reply Learner::check_source(const std::string& source) const {
  write_file(answer, source);
  return check();
}

fs::path Learner::use_private_copy() {
  const fs::path exercise = "chapters/01-thread-hierarchy/vector-add";
  const fs::path root = home / "the course";
  fs::create_directories(root / exercise);
  fs::copy(kSourceDir / exercise, root / exercise);

  // It borrows the real build's files, and builds nothing itself.
  const fs::path build = root / "build";
  nlohmann::json description = nlohmann::json::parse(read_file(kBuildDir / "course.json"));
  description["root"] = root;
  description["ninja"] = "true";
  write_file(build / "course.json", description.dump());
  fs::copy_file(program, build / "kernelcraft");
  fs::copy_file(kBuildDir / "gpu-probe", build / "gpu-probe");
  for (const auto& entry : fs::directory_iterator(kBuildDir)) {
    if (entry.is_directory()) fs::create_directory_symlink(entry, build / entry.path().filename());
  }
  program = build / "kernelcraft";
  return root / exercise;
}

void Learner::wrap_nvcc(const std::string& before) const {
  const fs::path wrapper = home / "bin/nvcc";
  const fs::path file = program.parent_path() / "course.json";
  nlohmann::json description = nlohmann::json::parse(read_file(file));
  description["nvcc"] = wrapper;
  write_file(file, description.dump());
  write_file(wrapper, "#!/bin/sh\n" + before + "\nexec " +
                          shell_quote(description["cuda_bin_dir"].get<std::string>() + "/nvcc") +
                          " \"$@\"\n");
  fs::permissions(wrapper, fs::perms::owner_all);
}

}  // namespace kernelcraft
