// What a newer version of the course does to a learner's files and passes.

#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

struct LearnerWithClone : Learner {
  LearnerWithClone() { publish("starter.cu", source_with_undefined("first_release")); }

  void publish(const std::string& name, const std::string& text) const {
    write_file(exercise / name, text);
    const Exit git = run({.arguments = {"sh", "-c",
                                        "git init && git add chapters && git -c user.name=Test "
                                        "-c user.email=test@example.org commit -m Publish"},
                          .directory = home / "the course",
                          .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}});
    if (git.code == 127) SKIP("git is not installed.");
    REQUIRE(git.succeeded());
  }

  nlohmann::json listed() const {
    return nlohmann::json::parse(type({"list", "--json"}).out).at("exercises").at(0);
  }

  fs::path exercise = use_private_copy();
};

TEST_CASE_METHOD(LearnerWithClone, "a pull refreshes an untouched starter, and never an answer") {
  CHECK_THAT(check().out, says("first_release"));
  publish("starter.cu", source_with_undefined("second_release"));
  publish("starter.cu", source_with_undefined("third_release"));
  const Reply refreshed = check();
  CHECK_THAT(refreshed.out, says("third_release"));
  CHECK_THAT(refreshed.err, says("newer starter") && says("backups/vector-add.1.cu"));
  CHECK_THAT(read_file(home / "my work/backups/vector-add.1.cu"), says("first_release"));
  CHECK_THAT(check().err, !says("newer starter"));

  const std::string work = read_file(answer) + "\n";
  write_file(answer, work);
  publish("starter.cu", source_with_undefined("fourth_release"));
  CHECK_THAT(check().err, !says("newer starter"));
  CHECK(read_file(answer) == work);
}

TEST_CASE_METHOD(LearnerWithClone, "a pass is marked for checking again when its test changes") {
  write_file(answer, read_file(kSourceDir / "solutions/01-thread-hierarchy/vector-add.cu"));
  REQUIRE(type({"check"}).status == 0);
  publish("README.md", "# A clearer task\n");
  CHECK(listed().at("check_again") == false);

  publish("test.cpp", read_file(exercise / "test.cpp") + "// One more case.\n");
  CHECK(listed().at("check_again") == true);
  CHECK(listed().at("state") == "passed");
  CHECK_THAT(type({"list"}).out, says("check?  vector-add") && says("1 exercise changed"));
  REQUIRE(type({"check"}).status == 0);
  CHECK(listed().at("check_again") == false);
}

}  // namespace
}  // namespace kernelcraft
