#include "classroom/similarity/similarity.hpp"

#include <algorithm>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include "classroom/similarity/tokens.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"

namespace kernelcraft {
namespace {

// Each answer's flags, in one text. The students are called s0, s1 and so on.
std::vector<std::string> flags_for(const std::string& id, const std::vector<std::string>& answers) {
  const TempDir folder;
  Gradebook gradebook{assignment_of(kSourceDir, {id}), {}};
  for (const std::string& answer : answers) {
    const std::string name = fmt::format("s{}", gradebook.grades.size());
    Mark mark{.exercise = id, .state = Mark::State::graded, .answer = folder.path() / name};
    std::ofstream(mark.answer) << answer;  // write_file would wait for the disk each time
    gradebook.grades.push_back({{name, name}, {mark}});
  }
  flag_similar(gradebook, kSourceDir);
  std::vector<std::string> flags;
  flags.reserve(answers.size());
  for (const Grade& grade : gradebook.grades)
    flags.push_back(join(grade.marks[0].for_review, "\n"));
  return flags;
}

std::string solution(const std::string& id) {
  return read_file(solutions_of(kSourceDir, find_exercise(kSourceDir, id)).front());
}

// Other names, comments and layout, no const, and a function that does nothing.
std::string disguised(const std::string& source) {
  std::string text = "int padding(int a) { for (int b = 0; b < 7; ++b) a ^= a << b; return a; }\n";
  for (const std::string_view token : tokens_of(source)) {
    if (token == "const") continue;
    text += fmt::format("{}{} /* mine */\n", is_chosen_name(token) ? "my_" : "", token);
  }
  return text;
}

// Sixty statements that no other seed has.
std::string invented(unsigned seed) {
  std::mt19937 random(seed);
  std::string text;
  for (int line = 0; line < 60; ++line) {
    text += fmt::format("v{} = v{} * {} + v{}[{}];\n", random() % 9, random() % 9, random() % 100,
                        random() % 9, random() % 100);
  }
  return text;
}

TEST_CASE("tokens leave out comments and includes, and survive broken text") {
  using Tokens = std::vector<std::string_view>;
  CHECK(tokens_of("#include <a>\nx /* y */ = \"//\\\"\" + 1'0.5f; // z") ==
        Tokens{"x", "=", "\"//\\\"\"", "+", "1'0.5f", ";"});
  CHECK(tokens_of("// nvcc: -G") == Tokens{"nvcc", ":", "-", "G"});
  CHECK(tokens_of("it's \"\\") == Tokens{"it", "'", "s", "\""});
  CHECK(tokens_of("a /* never closed") == Tokens{"a"});
}

TEST_CASE("a reference solution is flagged through a disguise") {
  for (const char* id : {"sgemm", "scan", "octree"}) {
    CAPTURE(id);
    CHECK_THAT(flags_for(id, {disguised(solution(id))})[0],
               says(fmt::format("Matches the reference solution {}.cu", id)));
  }
}

TEST_CASE("on a short exercise only a copy with the reference's comments is flagged") {
  const std::string reference = solution("vector-add");
  const auto flags = flags_for(
      "vector-add",
      {reference, disguised(reference), "// Mine.\n" + reference.substr(reference.find('\n'))});
  CHECK_THAT(flags[0], says("comments included"));
  CHECK(flags[1].empty());
  CHECK(flags[2].empty());
}

TEST_CASE("classmates who share an answer are flagged, and no one else") {
  const auto flags = flags_for("sgemm", {invented(1), invented(2), disguised(invented(1))});
  CHECK_THAT(flags[0], says("s2 (100%)"));
  CHECK(flags[1].empty());
  CHECK_THAT(flags[2], says("s0 (100%)"));
}

TEST_CASE("supplied code is no match between classmates") {
  const Exercise exercise = find_exercise(kSourceDir, "octree");
  const std::string starter = read_file(exercise.starter());
  const auto flags =
      flags_for("octree", {starter + "// My name\n", starter + "int a;", starter + "int b;"});
  CHECK(flags ==
        std::vector<std::string>{"This is the starter, with no change to its code.", "", ""});
  CHECK_THAT(
      flags_for("tail-launch", {read_file(find_exercise(kSourceDir, "tail-launch").baseline())})[0],
      says("baseline.cu"));
}

TEST_CASE("a change to the compiler's options is a change to the starter") {
  const std::string starter = read_file(find_exercise(kSourceDir, "fast-math").starter());
  CHECK(flags_for("fast-math", {starter + "// nvcc: -ftz=true\n"})[0].empty());
}

TEST_CASE("none of the differently written answers is taken for a reference") {
  int answers = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator(kSourceDir / "tests/right")) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      CAPTURE(file.path());
      CHECK(flags_for(folder.path().filename(), {read_file(file)})[0].empty());
      ++answers;
    }
  }
  CHECK(answers > 40);
}

TEST_CASE("in a class of 1000, a group is found and what all were shown is not", "[.slow]") {
  std::vector<std::string> answers;
  answers.reserve(1000);
  for (unsigned i = 0; i < 1000; ++i)
    answers.push_back(invented(5000) + invented(5001) + invented(5002) + invented(i < 50 ? 0 : i));
  const auto flags = flags_for("sgemm", answers);
  CHECK_THAT(flags[0], says("s1, s2, s3, and 46 more"));
  CHECK(std::ranges::count(flags, "") == 950);
}

}  // namespace
}  // namespace kernelcraft
