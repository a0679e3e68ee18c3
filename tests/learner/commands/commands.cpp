#include <nlohmann/json.hpp>

#include "learner.hpp"

namespace kernelcraft {
namespace {

using nlohmann::json;

TEST_CASE_METHOD(Learner, "wrong usage ends in status 2, and says what is wrong") {
  for (const auto& [words, message] : std::map<std::vector<std::string>, std::string>{
           {{"chekc"}, "Did you mean \"check\"?"},
           {{"check", "vectoradd"}, "Did you mean \"vector-add\"?"},
           {{"hint", "workspace/reduce.cu"}, "Did you mean \"reduce\"?"},
           {{"reset"}, "ID is required"},
           {{"list", "--jsn"}, "--jsn"},
           {{"check", "reduce", "--seed", "-1"}, "--seed takes a whole number"},
           {{"check", "reduce", "--backend", "cpu"}, "--backend"},
           {{"check", "reduce", "--starter", "--solution"}, "excludes"},
           {{"check", "reduce", "--file", "absent.cu"}, "absent.cu does not exist"},
           {{"check", "reduce", "--file", "."}, "is not a file"},
           {{"run", "absent.cu"}, "absent.cu does not exist"},
           {{"demo", "vector-add"}, "vector-add has no demo"},
           {{"watch"}, "needs a terminal"}}) {
    CAPTURE(words);
    const Reply reply = type(words);
    CHECK(reply.status == 2);
    CHECK(reply.out.empty());
    CHECK_THAT(reply.err, says(message));
  }
  CHECK(type({"--help"}).status == 0);
}

TEST_CASE_METHOD(Learner, "an error is JSON too, where JSON was asked for") {
  for (const char* mistake : {"no-such-id", "--no-such-option"}) {
    const Reply reply = type({"check", mistake, "--json"});
    CHECK(reply.status == 2);
    CHECK_THAT(json::parse(reply.out).at("error").get<std::string>(), says(mistake));
  }
}

TEST_CASE_METHOD(Learner, "without a GPU even a solution is skipped, never passed") {
  const Reply reply = check({"--solution", "--json", "--seed", "0123"});
  CHECK(reply.status == 77);
  const json verdict = json::parse(reply.out);
  CHECK(verdict.at("status") == "skipped");
  CHECK(verdict.at("seed") == 123);
  CHECK_THAT(verdict.at("repeat").get<std::string>(), says("--solution") && says("--seed 123"));
  REQUIRE(verdict.at("checks").size() > 5);
  for (const json& each : verdict["checks"]) {
    if (each.at("kind") == "build") continue;
    CHECK(each.at("status") == "skipped");
    CHECK_THAT(each.at("message").get<std::string>(), says("GPU"));
  }
}

TEST_CASE_METHOD(Learner, "progress follows the learner's own file, and reset keeps that file") {
  const auto state = [&] {
    return json::parse(type({"list", "--json"}).out)["exercises"][0]["state"];
  };
  write_file(answer, source_with_undefined("mine"));
  CHECK(check({"--file", answer}).status == 1);
  CHECK(state() == "todo");
  const Reply bare = type({});
  CHECK(bare.status == 1);
  CHECK_THAT(bare.out, says("0 of ") && says("edit    my work/vector-add.cu") && !says("\x1b"));
  CHECK(state() == "failed");

  CHECK_THAT(type({"reset", "vector-add"}).out, says("kept in my work/backups/vector-add.1.cu"));
  CHECK(read_file(home / "my work/backups/vector-add.1.cu") == source_with_undefined("mine"));
  CHECK_THAT(read_file(answer), says("TODO"));
  CHECK(state() == "todo");
}

TEST_CASE_METHOD(Learner, "a progress file that cannot be used hides no verdict and no backup") {
  const fs::path progress = home / "my work/progress.json";
  write_file(progress, R"({"schema": 2})");
  const Reply checked = check_source(source_with_undefined("mine"));
  CHECK(checked.status == 1);
  CHECK_THAT(checked.err, says("not recorded") && says("later Kernelcraft"));
  CHECK_THAT(type({"reset", "vector-add"}).out, says("Your work is kept in"));

  write_file(progress, "{");
  const Reply listed = type({"list", "--json"});
  CHECK(json::parse(listed.out).at("schema") == 1);
  CHECK_THAT(listed.err, says("progress.json is damaged"));
}

TEST_CASE_METHOD(Learner, "hints come one at a time, and stay") {
  CHECK_THAT(type({"hint", "reduce"}).out, says("Hint 1 of 3") && !says("Hint 2"));
  CHECK_THAT(type({"hint", "reduce"}).out, says("Hint 1") && says("Hint 2") && !says("Hint 3"));
  for (int again = 0; again < 2; ++again) {
    CHECK_THAT(type({"hint", "reduce"}).out, says("Hint 3 of 3") && says("solution reduce"));
  }
  CHECK_THAT(type({"hint", "scan"}).out, !says("Hint 2"));
}

TEST_CASE_METHOD(Learner, "solution prints the reference, and leaves the learner's file alone") {
  write_file(answer, "mine");
  CHECK_THAT(type({"solution", "vector-add"}).out,
             says(read_file(kSourceDir / "solutions/01-thread-hierarchy/vector-add.cu")));
  CHECK(read_file(answer) == "mine");
  use_private_copy();
  CHECK_THAT(type({"solution", "vector-add"}).err, says("has no solution for vector-add"));
}

TEST_CASE_METHOD(Learner, "a broken manifest is named, and stops no other exercise") {
  const fs::path manifest = use_private_copy().parent_path() / "broken/exercise.toml";
  write_file(manifest, "schema = 1\ntitel = \"x\"\n");
  const Reply reply = type({"list"});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.err, says(manifest.string() + ":2: unknown key \"titel\""));
  CHECK(type({"hint", "broken"}).status == 2);
  CHECK(type({"hint", "vector-add"}).status == 0);
}

TEST_CASE_METHOD(Learner, "whoever edits the starter is told where their copy is") {
  const fs::path starter = use_private_copy() / "starter.cu";
  type({"reset", "vector-add"});
  write_file(starter, source_with_undefined("in_the_starter"));
  const Reply reply = check_source(source_with_undefined("mine"));
  CHECK_THAT(reply.err, says("starter.cu has been edited") && says("my work/vector-add.cu"));
  CHECK_THAT(reply.out, says("mine") && !says("in_the_starter"));
  CHECK(read_file(starter) == source_with_undefined("in_the_starter"));
}

TEST_CASE_METHOD(Learner, "a broken machine is not the answer's fault") {
  use_private_copy();
  write_file(answer, source_with_undefined("mine"));
  for (const auto& [script, message] : std::map<std::string, std::string>{
           {"echo 'unsupported GNU version'; exit 1", "cannot compile even an empty kernel"},
           {"echo 'No space left on device'; exit 1", "is full"},
           {"kill -KILL $$", "lack of memory"}}) {
    wrap_nvcc(script);
    const Reply reply = check();
    CHECK(reply.status == 2);
    CHECK_THAT(reply.err, says(message));
  }
  environment["TMPDIR"] = home / "absent";
  CHECK_THAT(check().err, says("TMPDIR"));
  CHECK_FALSE(fs::exists(home / "my work/progress.json"));
}

TEST_CASE_METHOD(Learner, "run reports a compile error, a missing main and a missing GPU") {
  write_file(home / "a.cu", source_with_undefined("mine"));
  const Reply broken = type({"run", "a.cu", "--backend", "gpu"});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.err, says("a.cu:3: error"));
  write_file(home / "a.cu", "__global__ void kernel() {}\n");
  CHECK_THAT(type({"run", "a.cu", "--backend", "gpu"}).err, says("a.cu has no main()"));
  write_file(home / "a.cu", "int main() {}\n");
  CHECK(type({"run", "a.cu", "--backend", "gpu"}).status == 77);
}

}  // namespace
}  // namespace kernelcraft
