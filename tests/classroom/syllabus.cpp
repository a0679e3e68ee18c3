// The assignments of docs/syllabus.md.

#include <algorithm>
#include <set>

#include "classroom/assignment.hpp"
#include "classroom/handout/packing.hpp"
#include "grading_folder.hpp"

namespace kernelcraft {
namespace {

std::set<fs::path> weekly_assignments() {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(kSourceDir / "docs/assignments")) {
    if (entry.is_regular_file()) files.insert(entry);
  }
  REQUIRE(files.size() >= 14 + 6);
  return files;
}

TEST_CASE("each week of a syllabus names the exercises of its assignment") {
  const std::string syllabus = read_file(kSourceDir / "docs/syllabus.md");
  for (const fs::path& file : weekly_assignments()) {
    CAPTURE(file);
    const std::size_t start =
        syllabus.find("](" + file.lexically_relative(kSourceDir / "docs").string());
    REQUIRE(start != std::string::npos);
    const std::string row = syllabus.substr(start, syllabus.find('\n', start) - start);
    const Assignment assignment = read_assignment(kSourceDir, file);
    for (const AssignedExercise& each : assignment.exercises)
      CHECK_THAT(row, says("[`" + each.exercise.id + "`]"));
    CHECK(std::ranges::count(row, '`') == 2 * std::ssize(assignment.exercises));
  }
}

TEST_CASE("every week of a syllabus packs", "[.slow]") {
  for (const fs::path& file : weekly_assignments()) {
    CAPTURE(file);
    const TempDir folder;
    const fs::path copy = folder.path() / "copy";
    const Assignment assignment = read_assignment(kSourceDir, file);
    pack(Course::in(kBuildDir), assignment, PackKind::student, copy);
    CHECK(read_assignment(copy, copy / "assignment.toml").possible() == assignment.possible());

    // A student's book has the week's lessons, and no solutions.
    if (file.filename() != "week-01.toml") continue;
    const Exit book = run({.arguments = {copy / "course", "book", "--out", folder.path() / "book"},
                           .environment = {{"KERNELCRAFT_BUILD_DIR", copy / ".build"}}});
    CHECK_THAT(book.output, says("Wrote the book") && !says("warning"));
    CHECK(fs::exists(folder.path() / "book/lesson/vector-add.html"));
    CHECK_FALSE(fs::exists(folder.path() / "book/solutions"));
  }
}

TEST_CASE("in every week of a syllabus the solutions earn full marks", "[.slow]") {
  build_targets(Course::in(kBuildDir), {"kernelcraft-teach"});
  const TempDir verdicts;  // so that an exercise of both syllabi is judged once
  for (const fs::path& file : weekly_assignments()) {
    CAPTURE(file);
    const TempDir folder;
    const fs::path out = folder.path() / "out";
    const Assignment assignment = read_assignment(kSourceDir, file);
    for (const AssignedExercise& each : assignment.exercises) {
      write_file(folder.path() / "in/solution" / (each.exercise.id + ".cu"),
                 folder_test::solution_of(each.exercise.id));
    }
    fs::create_directory(out);
    fs::copy(verdicts.path(), out / "answers", fs::copy_options::recursive);
    const Exit grading = run({.arguments = {kBuildDir / "kernelcraft-teach", "grade",
                                            folder.path() / "in", "--assignment", file, "--out",
                                            out, "--backend", "sim", "--platform-isolates"}});
    INFO(grading.output);
    REQUIRE(grading.succeeded());
    const auto scores = folder_test::column_of(out / "grades.csv", "student", "score");
    CHECK(std::stod(scores.at("solution")) == assignment.possible());
    fs::copy(out / "answers", verdicts.path(),
             fs::copy_options::recursive | fs::copy_options::skip_existing);
  }
}

}  // namespace
}  // namespace kernelcraft
