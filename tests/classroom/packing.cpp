#include "classroom/handout/packing.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include <fmt/format.h>

#include "classroom/handout/student_copy.hpp"
#include "classroom/intake/archive.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/gpu_models.hpp"

namespace kernelcraft {
namespace {

const fs::path kChapter = "chapters/02-memory-model";

// A course of one chapter, in which a test can plant things.
struct SmallCourse {
  TempDir folder;
  fs::path root = folder.path();
  std::string secret = read_file(kSourceDir / "solutions/02-memory-model/sgemm.cu");
  PackNotes notes;

  SmallCourse() {
    for (const char* part :
         {"chapters/02-memory-model", "solutions/02-memory-model", "common/classroom/handout"}) {
      fs::create_directories(root / part);
      fs::copy(kSourceDir / part, root / part, fs::copy_options::recursive);
    }
    fs::copy_file(kSourceDir / "common/published.txt", root / "common/published.txt");
  }

  Bundle copy_for(const std::vector<std::string>& ids) {
    return student_copy(root, assignment_of(root, ids), notes);
  }
  std::string withheld() const { return join(notes.withheld, "\n"); }
  std::string warnings() const { return join(notes.warnings, "\n"); }
};

bool holds_text(const Bundle& bundle, std::string_view text) {
  return std::ranges::any_of(bundle,
                             [&](const auto& each) { return contains(each.second.content, text); });
}

std::set<std::string> entries_of(const fs::path& zip) {
  std::set<std::string> names;
  ArchiveBudget budget(10'000, 64 << 20);
  walk_archive(zip, budget, [&](const ArchiveEntry& entry, const auto&) {
    names.insert(join(entry.path, "/"));
  });
  return names;
}

TEST_CASE("a student copy has the assignment, and no answers") {
  const TempDir folder;
  const fs::path out = folder.path() / "copy";
  write_file(folder.path() / "a.toml",
             "# not for students\nschema = 1\ntitle = 'Week \"2\"'\nwithout_gpu = 'pending'\n"
             "[[exercise]]\nid = 'sgemm'\ncorrectness = 4\nspeed = 2.5\ngold = 1\n");
  pack(Course::in(kBuildDir), read_assignment(kSourceDir, folder.path() / "a.toml"),
       PackKind::student, out / "");

  for (const char* absent : {"solutions", "tests/right", "tests/wrong", ".git", ".pristine",
                             ".build", "chapters/02-memory-model/sgemm/peer.cu"}) {
    CAPTURE(absent);
    CHECK_FALSE(fs::exists(out / absent));
  }
  CHECK((fs::status(out / "course").permissions() & fs::perms::owner_exec) != fs::perms::none);
  CHECK_FALSE(contains(read_file(out / kChapter / "README.md"), "../solutions/"));
  CHECK_THAT(read_file(out / kChapter / "README.md"), says("(sgemm/README.md)"));
  CHECK_FALSE(contains(read_file(out / "assignment.toml"), "not for students"));
  const Assignment again = read_assignment(out, out / "assignment.toml");
  CHECK(again.title == "Week \"2\"");
  CHECK(again.without_gpu == WithoutGpu::pending);
  CHECK(again.exercises.at(0).points.speed == 2.5);
  CHECK(again.possible() == 7.5);
}

TEST_CASE_METHOD(SmallCourse,
                 "a lesson, a hint or a later starter that gives an answer away is withheld") {
  write_file(root / kChapter / "README.md",
             "Before\n```cuda\n" + secret + "```\n```\nharmless\n```\nAfter\n");
  write_file(root / kChapter / "scan/starter.cu", replace_all(secret, "sgemm", "other"));
  const fs::path manifest = root / kChapter / "sgemm/exercise.toml";
  write_file(manifest,
             "schema = 1\ntitle = 't'\norder = 1\npoints = 1\nstarter_fails = 'speed'\nhints = "
             "['a', '''" +
                 secret + "''']\n[speed]\n");
  const Bundle copy = copy_for({"sgemm"});

  CHECK(
      copy.at(kChapter / "README.md").content ==
      "Before\n```cuda\n// Withheld, because sgemm is assigned.\n```\n```\nharmless\n```\nAfter\n");
  CHECK_FALSE(copy.contains(kChapter / "scan/test.cpp"));
  CHECK(copy.contains(kChapter / "histogram/test.cpp"));
  CHECK_THAT(withheld(), says("and with it scan") && says("A hint in") && says("A code block in"));
  write_file(manifest, copy.at(kChapter / "sgemm/exercise.toml").content);
  CHECK(find_exercise(root, "sgemm").hints ==
        std::vector<std::string>{"a", "This hint is withheld, because sgemm is assigned."});
}

TEST_CASE_METHOD(SmallCourse, "what cannot be withheld or searched for is warned of") {
  write_file(root / kChapter / "scan/starter.cu", secret);
  CHECK(copy_for({"sgemm", "scan", "bank-conflicts"}).contains(kChapter / "scan/starter.cu"));
  CHECK_THAT(warnings(), says("gives much of sgemm away, but scan needs it") &&
                             says("bank-conflicts is too short"));
}

TEST_CASE_METHOD(SmallCourse, "an instructor's own files stay behind") {
  for (const char* name :
       {"grades.csv", "workspace/sgemm.cu", "chapters/02-memory-model/sgemm/attempt.cu",
        "chapters/02-memory-model/sgemm/starter.cu~", "chapters/02-memory-model/sgemm/answer.cuh",
        "chapters/02-memory-model/sgemm/hidden.cpp", "chapters/02-memory-model/notes.md",
        "chapters/02-memory-model/support/oracle.cpp", "docs/rubric.md", "tools/marks.py",
        "common/classroom/handout/mine.cpp"}) {
    write_file(root / name, "for my eyes only");
  }
  fs::create_symlink(root / "grades.csv", root / kChapter / "link.txt");
  CHECK_FALSE(holds_text(copy_for({"sgemm"}), "for my eyes only"));
  CHECK(student_copy(root, assignment_of(root, {"sgemm"}), notes, true)
            .contains(kChapter / "sgemm/hidden.cpp"));
}

TEST_CASE_METHOD(SmallCourse, "an own exercise ships without its notes and its staff's comments") {
  const fs::path exam = root / "private/chapters/99-own/exam";
  fs::create_directories(exam);
  fs::copy(root / kChapter / "sgemm", exam);
  const auto append = [&](const char* name, const std::string& text) {
    write_file(exam / name, (fs::exists(exam / name) ? read_file(exam / name) : "") + text);
  };
  for (const char* name : {"rubric.md", "answer.cuh", "solution.cu.txt"}) append(name, "STAFF");
  append("exercise.toml", "# STAFF\n");
  append("README.md", "<!-- STAFF -->\n\n[//]: # (STAFF)\n");
  write_file(exam / "../README.md", "[Next week](draft/README.md)\n");
  write_file(exam / "../draft/README.md", "STAFF");
  append("test.cpp",
         "// STAFF: \"answer.cuh\"\n/* STAFF */ auto f = \"cases.txt\", g = R\"(//\")\";");
  append("cases.txt", "1 2 3");
  const Bundle copy = copy_for({"exam"});
  CHECK_FALSE(holds_text(copy, "STAFF"));
  CHECK(copy.contains("chapters/99-own/exam/cases.txt"));
  CHECK_THAT(copy.at("chapters/99-own/exam/test.cpp").content, says("g = R\"(//\")\";"));
}

TEST_CASE_METHOD(SmallCourse,
                 "the assignment says how many hints ship, and by default not the last") {
  const auto hints_with = [&](const std::string& top, const std::string& own) {
    write_file(root / "a.toml", "schema = 1\ntitle = 'A'\nwithout_gpu = 'pending'\n" + top +
                                    "\n[[exercise]]\nid = 'transpose'\n" + own);
    const TempDir copy;
    write_bundle(student_copy(root, read_assignment(root, root / "a.toml"), notes),
                 copy.path() / "c");
    CHECK(find_exercise(copy.path() / "c", "scan").hints.size() == 3);
    return find_exercise(copy.path() / "c", "transpose").hints.size();
  };
  CHECK(hints_with("", "") == 2);
  CHECK(hints_with("hints = 0", "") == 0);
  CHECK(hints_with("hints = 0", "hints = 1") == 1);
}

TEST_CASE_METHOD(SmallCourse, "a half-written exercise stops nothing else") {
  write_file(root / "private/chapters/99-own/draft/exercise.toml", "schema = 1\ntitle = ");
  CHECK(copy_for({"sgemm"}).contains(kChapter / "sgemm/test.cpp"));
  CHECK_THAT(error_of([&] { copy_for({"draft"}); }), says("exercise.toml:2"));
}

TEST_CASE("a copy has every file of the course that a build or a test needs") {
  const Exit git = run({.arguments = {"git", "ls-files", "common", "tools", "docs", "chapters"},
                        .directory = kSourceDir});
  if (!git.succeeded()) SKIP("It needs a git clone.");
  PackNotes notes;
  const Bundle copy =
      student_copy(kSourceDir, assignment_of(kSourceDir, {"bank-conflicts"}), notes);
  std::vector<std::string> absent;
  for (const std::string_view file : split_lines(git.output)) {
    const bool is_for_authors = contains(file, "peer.cu") || contains(file, "clips/make_") ||
                                contains(file, "kept_scratch");
    if (!is_for_authors && !copy.contains(file)) absent.emplace_back(file);
  }
  INFO("A new file that is no C++ of common/ belongs in common/published.txt.");
  CAPTURE(absent);
  CHECK(absent.empty());
}

TEST_CASE_METHOD(SmallCourse, "only an assigned private exercise is handed out") {
  for (const char* id : {"exam", "next-year"}) {
    fs::create_directories(root / "private/chapters/99-own");
    fs::copy(root / kChapter / "sgemm", root / "private/chapters/99-own" / id);
  }
  fs::copy(root / kChapter / "sgemm", root / kChapter / "among-the-public");
  write_file(root / "private/chapters/99-own/README.md", "[Next](next-year/README.md)");
  const Bundle copy = copy_for({"exam"});
  CHECK(copy.contains("chapters/99-own/exam/test.cpp"));
  CHECK_FALSE(copy.contains(kChapter / "among-the-public/test.cpp"));
  CHECK_FALSE(copy.contains("chapters/99-own/next-year/README.md"));
  CHECK_FALSE(copy.contains("chapters/99-own/next-year/test.cpp"));
}

TEST_CASE_METHOD(SmallCourse, "a copy carries the calibrated gates, or says that it has none") {
  store_calibration(root, "Some GPU", {{"sgemm", {4, 8}}});
  CHECK_THAT(copy_for({"sgemm", "scan"}).at("calibration.json").content, says("Some GPU"));
  CHECK_THAT(warnings(), says("./course calibrate scan on"));
}

TEST_CASE_METHOD(SmallCourse, "a copy carries the assignment's model of a GPU, as its default") {
  fs::copy_file(kSourceDir / "tests/harness/estimates/made-up-gpu.json", root / "mine.json");
  write_file(root / "hw.toml",
             "schema = 1\ntitle = 'HW'\nwithout_gpu = 'pending'\ngpu_model = 'mine.json'\n"
             "[[exercise]]\nid = 'sgemm'\n");
  const TempDir student;
  for (const auto& [path, file] :
       student_copy(root, read_assignment(root, root / "hw.toml"), notes))
    write_file(student.path() / path, file.content);
  for (const auto& model :
       {default_gpu_model(student.path()),
        read_assignment(student.path(), student.path() / "assignment.toml").gpu_model}) {
    CHECK(model.value_or(GpuModel()).name == "Made-up GPU");
  }
}

TEST_CASE("each platform gets its own files, and no solution") {
  const TempDir folder;
  const auto names_for = [&](PackKind kind, const char* zip) {
    pack(Course::in(kBuildDir), assignment_of(kSourceDir, {"reduce"}), kind, folder.path() / zip);
    std::set<std::string> names = entries_of(folder.path() / zip);
    CHECK(std::ranges::none_of(
        names, [](const std::string& name) { return contains(name, "solutions/"); }));
    return names;
  };
  using Names = std::set<std::string>;
  CHECK(std::ranges::includes(names_for(PackKind::gradescope, "g.zip"),
                              Names{"setup.sh", "run_autograder", "grade-one",
                                    "course/assignment.toml", "starters/reduce.cu"}));
  CHECK(std::ranges::includes(names_for(PackKind::prairielearn, "p.zip"),
                              Names{"setup.sh", "Dockerfile", "run.sh", "course/course"}));
  CHECK(std::ranges::includes(names_for(PackKind::github, "h.zip"),
                              Names{".github/workflows/grade.yml", "course"}));
}

TEST_CASE("pack overwrites nothing, and makes only a zip for Gradescope") {
  const TempDir folder;
  const auto error_for = [](PackKind kind, const fs::path& out) {
    return error_of(
        [&] { pack(Course::in(kBuildDir), assignment_of(kSourceDir, {"reduce"}), kind, out); });
  };
  CHECK_THAT(error_for(PackKind::student, folder.path()), says("exists already"));
  CHECK_THAT(error_for(PackKind::gradescope, folder.path() / "grader"), says("must end in .zip"));
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("submit bundles what there is, and passes only if all of it does") {
  const TempDir folder;
  const fs::path zip = folder.path() / "work.zip";
  const auto submit_for = [&](const std::vector<std::string>& ids) {
    return submit(Course::in(kBuildDir), assignment_of(kSourceDir, ids), zip);
  };
  setenv("KERNELCRAFT_WORKSPACE", folder.path().c_str(), 1);
  CHECK_THAT(error_of([&] { submit_for({"vector-add"}); }), says("nothing to hand in"));
  CHECK_FALSE(fs::exists(zip));

  fs::copy(solutions_of(kSourceDir, find_exercise(kSourceDir, "vector-add")).front(),
           folder.path());
  CHECK(submit_for({"vector-add"}) == 0);
  CHECK(submit_for({"vector-add", "reduce"}) == 1);
  CHECK(entries_of(zip) == std::set<std::string>{"vector-add.cu"});
  const std::string answer = read_file(folder.path() / "vector-add.cu");
  write_file(folder.path() / "inc/mine.cuh", "");
  write_file(folder.path() / "vector-add.cu", "#include \"inc/mine.cuh\"\n" + answer);
  CHECK(submit_for({"vector-add"}) == 0);
  CHECK(entries_of(zip) == std::set<std::string>{"inc/mine.cuh", "vector-add.cu"});
  // Grading would not have this file, so it does not pass here either.
  const TempDir elsewhere;
  write_file(elsewhere.path() / "far.h", "");
  const fs::path far = (elsewhere.path() / "far.h").lexically_relative(folder.path());
  write_file(folder.path() / "vector-add.cu", "#include \"" + far.string() + "\"\n" + answer);
  CHECK(submit_for({"vector-add"}) == 1);
  write_file(folder.path() / "reduce.cu", "no C++");
  CHECK(submit_for({"reduce"}) == 1);
  CHECK(entries_of(zip) == std::set<std::string>{"reduce.cu"});
  unsetenv("KERNELCRAFT_WORKSPACE");
}

}  // namespace
}  // namespace kernelcraft
