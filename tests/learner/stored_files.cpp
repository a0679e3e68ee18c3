// Manifests, calibration, progress and the learner's files. The samples with a schema number in
// their name are what released versions wrote: never update one.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/parallel.hpp"
#include "base/process.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/calibration.hpp"
#include "learner/workspace/progress.hpp"
#include "learner/workspace/starters.hpp"
#include "learner/workspace/workspace.hpp"

namespace kernelcraft {
namespace {

std::string sample(const char* name) {
  return read_file(kSourceDir / "tests/learner/samples" / name);
}

std::string as_notepad_saves(const std::string& text) {
  return "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n");
}

struct SmallCourse {
  TempDir folder;
  fs::path root = folder.path() / "my course";
  fs::path manifest = root / "chapters/01-first/sum/exercise.toml";
  Exercise exercise = add("01-first/sum");

  Workspace workspace{root, root / "workspace"};
  std::string warnings;
  Progress progress{workspace.progress_file(), [this](const auto& text) { warnings += text; }};

  Exercise add(const fs::path& place, const std::string& toml = sample("exercise.toml")) const {
    write_file(root / "chapters" / place / "exercise.toml", toml);
    write_file(root / "chapters" / place / "api.hpp", "");
    write_file(root / "chapters" / place / "starter.cu", "published\n");
    return find_exercise(root, place.filename());
  }

  void require_edit_is_noticed() const {
    write_file(exercise.starter(), "edited\n");
    CHECK(starter_was_edited(root, exercise));
    CHECK(read_file(workspace.open(exercise)) == "published\n");
    CHECK(read_file(exercise.starter()) == "edited\n");
    write_file(exercise.starter(), as_notepad_saves("published\n"));
    CHECK_FALSE(starter_was_edited(root, exercise));
  }
};

TEST_CASE_METHOD(SmallCourse, "a manifest is read in full, also with CRLF and a BOM") {
  for (const std::string& toml :
       {sample("exercise.toml"), as_notepad_saves(sample("exercise.toml"))}) {
    const Exercise read = add("01-first/sum", toml);
    CHECK(read.id == "sum");
    CHECK(read.chapter == "01-first");
    CHECK(read.title == "Größe");
    CHECK(read.points == 10);
    CHECK(read.starter_fails == Kind::speed);
    CHECK(read.hints == std::vector<std::string>{"one", "  two\nlines", "three"});
    CHECK(read.min_speedup == 2.5);
    CHECK(read.peer_name == "CUB");
    CHECK(read.call_seconds == 5);
    CHECK(read.nvcc_flags == std::vector<std::string>{"-DSAMPLE"});
    CHECK(read.ptx_rules.at(0).pattern == "^ld\\.const");
  }
}

TEST_CASE_METHOD(SmallCourse, "a broken manifest names the file, the line and the key") {
  struct Breakage {
    std::string from, to, message;
  };
  for (const auto& [from, to, message] : std::vector<Breakage>{
           {"schema = 1", "schema = 2", ":1: \"schema\" must be 1: this file is for a later"},
           {"points = 10", "", ":1: the key \"points\" is missing"},
           {"\"Größe\"", "7", ":2: \"title\" must be text"},
           {"order = 2", "order = = 2", ":3: "},
           {"points = 10", "points = \"10\"", ":4: \"points\" must be a whole number"},
           {"points = 10", "points = -1", ":4: \"points\" must be a whole number from 0"},
           {"\"speed\"", "\"slow\"", ":5: \"starter_fails\" must be build, "},
           {"\"three\"", "3", ":6: \"hints\" must be"},
           {"min_speedup", "minspeedup", ":11: unknown key \"minspeedup\". Did you mean \"min_"},
           {"2.5", "1.1", ":11: \"min_speedup\" must be a number from 1.2"},
           {"2.5", "nan", ":11: \"min_speedup\" must be a number"},
           {"[\"-DSAMPLE\"]", "\"-DSAMPLE\"", ":18: \"nvcc_flags\" must be a list"},
           {"^ld", "(ld", ":19: \"pattern\" must be a regular expression"}}) {
    write_file(manifest, replace_all(sample("exercise.toml"), from, to));
    CHECK_THAT(error_of([&] { find_exercise(root, "sum"); }), says(manifest.string() + message));
  }
}

TEST_CASE_METHOD(SmallCourse, "a manifest that is nested too deeply is refused") {
  const auto repeated = [](const std::string& text, std::size_t times) {
    return replace_all(std::string(times, '*'), "*", text);
  };
  const std::string longest_key = repeated("a.", 1000) + "a";
  for (const std::string& toml :
       {repeated("a.", 100'000) + "a = 1", "[" + repeated("a.", 100'000) + "a]",
        "a = " + repeated("[", 100'000), "a = " + repeated("{a = ", 100'000),
        "a = [\n" + repeated("{" + longest_key + " = [\n", 100) + repeated("]}", 100) + "]"}) {
    write_file(manifest, toml);
    CHECK_THAT(error_of([&] { find_exercise(root, "sum"); }), says("nested"));
  }
}

TEST_CASE_METHOD(SmallCourse, "a manifest states what an exercise needs, allows and forbids") {
  write_file(exercise.folder / "library.cu", "");
  const std::string toml = sample("exercise.toml") +
                           "options = ['-rdc']\nsources = ['library.cu']\n"
                           "must_not_use = [{function = 'malloc', message = 'No.'}]\n"
                           "[needs]\ncapability = '12.0'\nlibraries = ['nvrtc']\n";
  const Exercise read = add("01-first/sum", toml);
  CHECK(text_of(read.capability) == "12.0");
  CHECK(add("01-first/sum", replace_all(toml, "12.0", "9.0a")).capability.is_exact);
  CHECK(read.libraries == std::vector<std::string>{"nvrtc"});
  CHECK(read.allowed_options == std::vector<std::string>{"-rdc"});
  CHECK(read.sources == std::vector<std::string>{"library.cu"});
  CHECK((read.ptx_rules.at(1).forbids && read.ptx_rules.at(1).is_about_calls));
  CHECK((!read.ptx_rules.at(0).forbids && !read.ptx_rules.at(0).is_about_calls));

  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"'-rdc'", "'-ccbin'", "\"options\" must be chosen from -arch, "},
           {"library.cu", "absent.cu", "\"sources\" must be names of .cu files"},
           {"library.cu", "../sum/library.cu", "\"sources\" must be names of .cu files"},
           {"'12.0'", "'120'", "\"capability\" must be a compute capability"},
           {"nvrtc", "cudnn", "\"libraries\" must be chosen from"}}) {
    write_file(manifest, replace_all(toml, from, to));
    CHECK_THAT(error_of([&] { find_exercise(root, "sum"); }), says(message));
  }
}

TEST_CASE_METHOD(SmallCourse, "exercises come in the order taught, and ids are unique") {
  const std::string first = replace_all(sample("exercise.toml"), "order = 2", "order = 1");
  add("02-second/a", first);
  add("01-first/z", first);
  std::string ids;
  for (const Exercise& each : all_exercises(root)) ids += each.id + " ";
  CHECK(ids == "z sum a ");
  CHECK_THAT(error_of([&] { add("02-second/sum"); }), says("Two exercises have one id"));
  CHECK_THAT(error_of([&] { all_exercises(root / "moved"); }), says("holds no exercises"));
}

TEST_CASE_METHOD(SmallCourse, "calibration of schema 1 is read, and added to") {
  CHECK(read_calibration(root, "reduce").empty());
  write_file(calibration_path(root), as_notepad_saves(sample("calibration-1.json")));
  store_calibration(root, "T4", {{"reduce", {2, 3}}, {"scan", {4, 5}}});
  const CalibratedSpeedups stored = read_calibration(root, "reduce");
  CHECK(stored.at("NVIDIA H200").plain == 380.25);
  CHECK(stored.at("NVIDIA H200").fastest == 410.5);
  CHECK(stored.at("T4").fastest == 3);
  CHECK(read_calibration(root, "scan").size() == 1);
}

TEST_CASE_METHOD(SmallCourse, "damaged or later calibration is an error, and is left alone") {
  const std::string whole = sample("calibration-1.json");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {whole.substr(0, 40), "cannot be read: parse error at line 4"},
           {replace_all(whole, "380.25", "0"), "not positive"},
           {replace_all(whole, "plain", "plane"), "'plain' not found"},
           {replace_all(whole, "\"schema\": 1", "\"schema\": 2"), "later Kernelcraft"}}) {
    write_file(calibration_path(root), text);
    CHECK_THAT(error_of([&] { read_calibration(root, "reduce"); }),
               says("calibration.json") && says(cause));
    CHECK_THROWS_AS(store_calibration(root, "T4", {}), CourseError);
    CHECK(read_file(calibration_path(root)) == text);
  }
}

TEST_CASE_METHOD(SmallCourse, "progress of schema 1 is read, and survives an update") {
  write_file(workspace.progress_file(), as_notepad_saves(sample("progress-1.json")));
  progress.update("scan", [](Standing& standing) { standing.hints_shown = 1; });
  const Standings standings = progress.read();
  CHECK(standings.at("vector-add").state == State::passed);
  CHECK(standings.at("vector-add").gold);
  CHECK(standings.at("reduce").state == State::failed);
  CHECK(standings.at("reduce").hints_shown == 2);
  CHECK(standings.at("scan").hints_shown == 1);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(SmallCourse, "the simulator does not overrule a GPU on the same source") {
  const auto record = [&](bool passes, bool on_gpu, const char* source) {
    return progress.update("sum", [&](Standing& standing) {
      standing.record(passes, passes && on_gpu, on_gpu, source);
    });
  };
  record(false, true, "slow");
  CHECK(record(true, false, "slow").state == State::failed);
  record(true, true, "fast");
  CHECK(record(true, false, "fast").gold);
  CHECK(record(false, false, "broken").state == State::failed);
  CHECK_FALSE(progress.read().at("sum").gold);
}

TEST_CASE("on a changed exercise, the simulator takes a GPU's pass away only by a failure") {
  Standing standing;
  standing.record(true, true, true, "fast", "version 1");
  standing.record(true, false, false, "fast", "version 2");
  CHECK((standing.gold && standing.exercise_version == "version 2"));
  standing.record(false, false, false, "fast", "version 3");
  CHECK(standing.state == State::failed);
}

TEST_CASE_METHOD(SmallCourse, "damaged progress is kept aside, with a warning") {
  const std::string whole = sample("progress-1.json");
  int number = 0;
  for (const std::string& text : {std::string(), whole.substr(0, 60), std::string("[]"),
                                  replace_all(whole, "failed", "done")}) {
    write_file(workspace.progress_file(), text);
    CHECK(progress.read().empty());
    const fs::path kept =
        root / "workspace/backups" / ("progress." + std::to_string(++number) + ".json");
    CHECK(read_file(kept) == text);
    CHECK_THAT(warnings, says("is damaged") && says(kept) && !says("json.exception"));
  }
}

TEST_CASE_METHOD(SmallCourse, "progress from a later release is never overwritten") {
  const std::string later = R"({"schema": 2, "history": []})";
  write_file(workspace.progress_file(), later);
  CHECK_THAT(error_of([&] { progress.update("sum", [](Standing&) {}); }), says("later"));
  CHECK(read_file(workspace.progress_file()) == later);
}

TEST_CASE_METHOD(SmallCourse, "progress survives a kill at any moment") {
  write_file(workspace.progress_file(), sample("progress-1.json"));
  for (int attempt = 0; attempt < 30; ++attempt) {
    const int before = progress.read()["sum"].hints_shown;
    const pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (writer == 0) {
      for (;;) progress.update("sum", [](Standing& standing) { ++standing.hints_shown; });
    }
    for (int i = 0; i < 1000 && progress.read()["sum"].hints_shown == before; ++i) usleep(1000);
    usleep(97 * attempt);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    REQUIRE(progress.read()["sum"].hints_shown > before);
    REQUIRE(progress.read()["vector-add"].gold);
  }
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(SmallCourse, "updates of progress at the same time are all kept") {
  const auto update_often = [&] {
    for (int i = 0; i < 25; ++i) progress.update("sum", [](Standing& s) { ++s.hints_shown; });
  };
  std::thread other(update_often);
  update_often();
  other.join();
  CHECK(progress.read().at("sum").hints_shown == 50);
}

TEST_CASE_METHOD(SmallCourse, "a learner's file is made once, and every reset keeps it") {
  const fs::path file = workspace.open(exercise);
  CHECK(read_file(file) == "published\n");
  CHECK_FALSE(workspace.reset(exercise).has_value());

  write_file(file, as_notepad_saves("first try\n"));
  CHECK(read_file(workspace.open(exercise)) == as_notepad_saves("first try\n"));
  const fs::path first = workspace.reset(exercise).value();
  write_file(file, "second try");
  const fs::path second = workspace.reset(exercise).value();
  CHECK(read_file(first) == as_notepad_saves("first try\n"));
  CHECK(read_file(second) == "second try");
  CHECK(read_file(file) == "published\n");
}

TEST_CASE_METHOD(SmallCourse, "a reset that cannot make its backup changes nothing") {
  write_file(workspace.file_of(exercise), "work");
  write_file(root / "workspace/backups", "a file where the folder should be");
  CHECK_THAT(error_of([&] { workspace.reset(exercise); }), says("backups"));
  CHECK(read_file(workspace.file_of(exercise)) == "work");
}

TEST_CASE_METHOD(SmallCourse, "an edited starter is noticed in a clone") {
  const Exit git = run({.arguments = {"sh", "-c",
                                      "git init && git add . && git -c user.name=Test "
                                      "-c user.email=test@example.org commit -m Publish"},
                        .directory = root,
                        .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}});
  if (git.code == 127) SKIP("git is not installed.");
  REQUIRE(git.succeeded());
  setenv("GIT_TRACE", "1", 1);  // makes git talk on standard error, as its warnings do
  require_edit_is_noticed();
  unsetenv("GIT_TRACE");
}

TEST_CASE_METHOD(SmallCourse, "an edited starter is noticed in an archive") {
  REQUIRE(run({.arguments = {kSourceDir / "tools/keep-starters"},
               .environment = {{"MESON_DIST_ROOT", root}}})
              .succeeded());
  require_edit_is_noticed();
}

TEST_CASE_METHOD(SmallCourse, "an edited starter is noticed in a plain download") {
  CHECK_FALSE(starter_was_edited(root, exercise));
  require_edit_is_noticed();

  write_file(exercise.starter(), "a later release, unpacked over this one\n");
  const fs::path api = exercise.folder / "api.hpp";
  fs::last_write_time(api, fs::last_write_time(api) + std::chrono::hours(1));
  CHECK_FALSE(starter_was_edited(root, exercise));
}

}  // namespace
}  // namespace kernelcraft
