// Where `new` puts an exercise, and what it refuses.

#include "judge/catalog/scaffold.hpp"

#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "learner/selftest/expectation.hpp"

namespace kernelcraft {
namespace {

struct Instructor {
  TempDir folder;
  fs::path home = fs::canonical(folder.path());
  fs::path root = home / "the course";
  fs::path exams = home / "my exams";

  Instructor() {
    write_file(root / "chapters/01-first/sum/exercise.toml",
               read_file(kSourceDir / "tests/learner/samples/exercise.toml"));
    fs::create_directory_symlink(kSourceDir / "tools", root / "tools");
  }

  std::string refusal_of(const NewExercise& wanted) const {
    const auto files = [&] { return std::distance(fs::recursive_directory_iterator(home), {}); };
    const auto before = files();
    std::string message = error_of([&] { scaffold(root, wanted); });
    CHECK(files() == before);
    return message;
  }
};

TEST_CASE_METHOD(Instructor, "a new exercise comes last in its chapter, whose lesson is kept") {
  write_file(root / "chapters/01-first/README.md", "mine");
  for (const fs::path& file : scaffold(root, {"blur", "01-first"})) {
    CHECK_THAT(read_file(file), !says("@"));
  }
  const Exercise exercise = find_exercise(root, "blur");
  CHECK(exercise.order == 3);
  CHECK(read_file(exercise.lesson()) == "mine");
  CHECK(expectations_for(root, exercise).size() == 5);
}

TEST_CASE_METHOD(Instructor, "private exercises are found, with their solutions and answers") {
  scaffold(root, {"exam-1", "90-extra", exams / ""});
  scaffold(root, {"exam-2", "90-extra", exams});
  CHECK_FALSE(fs::exists(root / "chapters/90-extra"));
  const Exercise last = all_exercises(root).back();
  CHECK((last.id == "exam-2" && last.order == 2));
  CHECK(fs::canonical(solutions_of(root, last).at(0)) == exams / "solutions/90-extra/exam-2.cu");
  CHECK(expectations_for(root, last).size() == 5);

  CHECK_THAT(refusal_of({"exam-3", "90-extra", home / "other"}), says("only one such folder"));
  fs::rename(exams, home / "moved");
  CHECK_THAT(error_of([&] { all_exercises(root); }), says("my exams are missing"));
  fs::remove(root / "private");
  CHECK_THAT(refusal_of({"exam-1", "91-more", home / "moved"}), says("\"exam-1\" already"));
}

TEST_CASE_METHOD(Instructor, "new refuses bad names and places, and then writes nothing") {
  for (const char* id : {"", "Blur", "a b", "../up", "a--b", "a.cu", "support"}) {
    CHECK_THAT(refusal_of({id}), says("cannot be an id"));
  }
  CHECK_THAT(refusal_of({"blur", "extra"}), says("cannot name a chapter"));
  CHECK_THAT(refusal_of({"sum", "90-extra", exams}), says("\"sum\" already"));
  for (const fs::path& place : {root, root / "inside", home}) {
    CHECK_THAT(refusal_of({"blur", "90-extra", place}), says("must lie outside the course"));
  }
  write_file(exams, "");
  CHECK_THAT(refusal_of({"blur", "90-extra", exams}), says("is not a folder"));
  write_file(root / "tests/wrong/blur/mistakes.toml", "mine");
  CHECK_THAT(refusal_of({"blur"}), says("mistakes.toml is in the way"));
}

}  // namespace
}  // namespace kernelcraft
