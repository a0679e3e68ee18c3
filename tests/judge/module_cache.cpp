#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/answer.hpp"

namespace kernelcraft {
namespace {

TEST_CASE("an answer is compiled again only if its source, a header or an option has changed") {
  const TempDir folder;
  Course course = Course::in(kBuildDir);
  course.build_dir = folder.path();
  fs::copy_file(kBuildDir / "course.json", folder.path() / "course.json");
  int calls = 0;
  course.confinement = [&](const Command& command, Stage) {
    ++calls;
    return run(command);
  };
  const Exercise exercise = find_exercise(kSourceDir, "vector-add");
  const fs::path source = folder.path() / "answer.cu";
  const auto calls_nvcc = [&](const std::vector<std::string>& flags) {
    calls = 0;
    const Answer answer =
        compile_answer(course, exercise, source, {.extra_flags = flags, .is_cached = true});
    CHECK(answer.can_run());
    CHECK_THAT(answer.compilation.ptx(), says(".entry"));
    return calls > 0;
  };

  // No rule of ours finds this header, so only the compiler's list can.
  write_file(source, "#include <far.h>\n" + read_file(exercise.starter()));
  write_file(folder.path() / "far/far.h", "");
  const std::vector<std::string> far{"-I" + (folder.path() / "far").string()};
  CHECK(calls_nvcc(far));
  CHECK_FALSE(calls_nvcc(far));
  write_file(folder.path() / "far/far.h", "// changed");
  CHECK(calls_nvcc(far));
  CHECK(calls_nvcc({far[0], "-DOTHER"}));
  write_file(source, read_file(exercise.starter()));
  CHECK(calls_nvcc(far));
}

}  // namespace
}  // namespace kernelcraft
