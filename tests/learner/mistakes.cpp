// Wrong answers that are stored as replacements.

#include "learner/selftest/mistakes.hpp"

#include "helpers.hpp"
#include "learner/selftest/expectation.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

const std::string kEntry = "[[wrong]]\nname = 'bad'\nwhy = 'It is.'\nexpect = 'safety: race'\n";

struct Author {
  TempDir folder;
  fs::path root = folder.path();
  Exercise exercise;

  Author() {
    exercise.id = "sum";
    exercise.chapter = "01-first";
    exercise.folder = root / "chapters/01-first/sum";
    write_file(root / "solutions/01-first/sum.cu", "one;\r\n  two;\r\ntwo;\r\n");
    write_file(root / "tests/right/sum/other.cu", "three;\n");
  }

  Mistakes read(const std::string& entries) const {
    write_file(mistakes_file(root, exercise), "schema = 1\n" + entries);
    return read_mistakes(root, exercise);
  }

  std::string refusal_of(const std::string& entries) const {
    return error_of([&] { read(entries); });
  }
};

TEST_CASE_METHOD(Author, "a stored mistake is its base with each edit made in turn") {
  read(kEntry + "on_sim = 'correctness: wrong'\nneeds_all_sizes = true\n" +
       as_toml({"one;\n  two;", ""}) + as_toml({"two", " 2 "}));
  write_file(root / "tests/wrong/sum/whole.cu", "// expect: build: no\n");
  const std::vector<Expectation> all = expectations_for(root, exercise);
  REQUIRE(all.size() == 5);
  CHECK((all[3].fails == Kind::build && !all[3].text));
  CHECK(all[4].text == "\n 2 ;\n");
  CHECK((all[4].fails == Kind::safety && all[4].phrase == "race" && all[4].needs_all_sizes));
  CHECK(all[4].on_simulator == "correctness: wrong");
}

TEST_CASE_METHOD(Author, "a mistake that no longer fits fails alone, and right answers remain") {
  write_file(mistakes_file(root, exercise), "schema = 1\n" + kEntry + as_toml({"gone", ""}));
  Course course;
  course.root = root;
  Tally tally(Style(false), [](std::string_view) {});
  static std::vector<std::string> offered;
  compile_known_answers({course, {exercise}, tally}, [](const KnownAnswer& known) {
    offered.push_back(known.expected.source.filename());
    return false;
  });
  CHECK(offered == std::vector<std::string>{"sum.cu", "other.cu"});
  CHECK(tally.summary() == "Failed: wrong answers of sum\n0 passed, 1 failed, 0 skipped\n");
}

TEST_CASE_METHOD(Author, "any replacement survives being printed and pasted") {
  for (const std::string text : {"", "a\\n\"", "'x'", "\nb\n", "''' \\ \"\"\""}) {
    const Mistakes mistakes = read(kEntry + "base = 'right/other'\n" + as_toml({"three", text}));
    CHECK(mistakes.wrong.at(0).text == text + ";\n");
  }
}

TEST_CASE_METHOD(Author, "a stored mistake that cannot be made is named") {
  const std::string edit = as_toml({"one", "1"});
  CHECK_THAT(refusal_of(kEntry + as_toml({"four", ""})),
             says("mistakes.toml:6") && says("\"bad\"") && says("is not in") && says("sum.cu"));
  CHECK_THAT(refusal_of(kEntry + as_toml({"two", ""})), says("more than once"));
  CHECK_THAT(refusal_of(kEntry + as_toml({"one", "one"})), says("different"));
  CHECK_THAT(refusal_of(kEntry), says("\"edit\" is missing"));
  CHECK_THAT(refusal_of(kEntry + "base = 'tuned'\n" + edit), says("solution, right/other"));
  CHECK_THAT(refusal_of(kEntry + "on_sim = 'race'\n" + edit), says("KIND: PHRASE"));
  CHECK_THAT(refusal_of(kEntry + edit + kEntry + edit), says("two answers are named"));
  CHECK_THAT(refusal_of(replace_all(kEntry, "bad", "../up") + edit), says("letters, digits"));
  CHECK_THAT(refusal_of("[[equivalent]]\nmutants = ['a']\n"), says("\"why\" is missing"));
}

}  // namespace
}  // namespace kernelcraft
