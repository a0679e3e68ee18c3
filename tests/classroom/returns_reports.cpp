// The gradebook, the pages and the platforms' results.

#include <nlohmann/json.hpp>

#include "classroom/export/escape.hpp"
#include "returns_class.hpp"

namespace kernelcraft::returns_test {
namespace {

using nlohmann::json;

struct Mixed : Class {
  Mixed() {
    add("fast");
    add("idle", {missing("scan"), missing("sgemm")});
    add("lost", {rerun("scan"), timed("sgemm", 3)});
    add("slow", {timed("scan", 1.5), wrong("sgemm")}).marks[0].for_review = {"Resembles fast's."};
    add("waits", {pending("scan"), wrong("sgemm")});
    finish();
  }
  json json_of(const std::string& name, const std::string& file) const {
    return json::parse(text_of(name, file));
  }
};

TEST_CASE("the gradebook has a row for each student, and no score before a rerun") {
  CHECK(
      Mixed().text_of("grades.csv") ==
      "student,score,max_score,pending,penalty,status,review,key,scan,sgemm,id,section,days_late\n"
      "fast,19,20,0,0,final,,fast,10,9,,,0\n"
      "idle,0,20,0,0,missing,,idle,0,0,,,0\n"
      "lost,,20,10,0,rerun,,lost,,9,,,0\n"
      "slow,6,20,0,0,final,yes,slow,6,0,,,0\n"
      "waits,6,20,4,0,pending,,waits,6,0,,,0\n");
}

TEST_CASE("the platforms get scores, but no zero for a fault of the machine") {
  const Mixed c;
  const json fast = c.json_of("fast", "gradescope.json");
  CHECK(fast["score"] == 19);
  CHECK(fast["tests"][0]["status"] == "passed");
  CHECK(fast["tests"][1]["status"] == "passed");
  CHECK(fast["leaderboard"][1]["value"] == 4);
  CHECK(c.json_of("slow", "gradescope.json")["tests"][0]["status"] == "failed");
  CHECK(c.json_of("fast", "prairielearn.json")["score"] == 0.95);
  CHECK_THAT(c.json_of("waits", "prairielearn.json")["message"].get<std::string>(),
             says("4 pending"));

  const json lost = c.json_of("lost", "gradescope.json");
  CHECK_FALSE((lost.contains("score") || lost.at("tests").at(0).contains("score")));
  CHECK(lost["tests"][1]["score"] == 9);
  for (const char* name : {"lost", "idle"})
    CHECK(c.json_of(name, "prairielearn.json")["gradable"] == false);
  CHECK_THAT(c.text_of("lost", "junit.xml"),
             says(R"(tests="2" failures="0" errors="1" skipped="0")"));
  CHECK_THAT(c.text_of("junit.xml"), says(R"(name="slow" tests="2" failures="2")"));
}

TEST_CASE("a student sees no flag, no classmate and no path of the instructor's") {
  const Mixed c;
  for (const char* file : {"feedback.html", "gradescope.json", "prairielearn.json", "junit.xml"}) {
    CHECK_THAT(c.text_of("slow", file), says("out[3] is wrong") && !says("Resembles") &&
                                            !says("fast's") && !says("/instructor"));
  }
  for (const char* file : {"summary.md", "junit.xml", "leaderboard.html"})
    CHECK_THAT(c.text_of(file), !says("Resembles"));
}

TEST_CASE("the class page has the spread, the flags and the commonest failure") {
  CHECK_THAT(Mixed().text_of("class.html"),
             says("lowest 6, median 6, mean 10.33, highest 19") && says("Resembles") &&
                 says("The GPU was lost.") &&
                 says("<td>2</td><td>sgemm</td><td>failed correctness: is right</td>"));
}

TEST_CASE("the pages mark a failed answer, but not a fault of the machine") {
  const Mixed c;
  CHECK_THAT(c.text_of("slow", "feedback.html"), says(R"(class="failed">failed correctness)"));
  CHECK_THAT(c.text_of("class.html"), says(R"(class="failed">0 of 10)"));
  for (const char* name : {"fast", "idle", "lost"})
    CHECK_THAT(c.text_of(name, "feedback.html"), !says(R"(class="failed")"));
}

TEST_CASE("the leaderboard ranks right and believable answers, and can hide their names") {
  Class c;
  c.add("runner-up", {timed("scan", 4), missing("sgemm")});
  c.add("winner", {timed("scan", 9), missing("sgemm")});
  c.add("unreal", {timed("scan", 900), missing("sgemm")})
      .marks[0]
      .result->checks[1]
      .speed->implausible = true;
  c.finish();
  CHECK_THAT(c.text_of("leaderboard.html"), says("<td>1</td><td>winner</td>") &&
                                                says("<td>2</td><td>runner-up</td>") &&
                                                !says("unreal"));
  c.options.anonymous = true;
  c.finish();
  CHECK_THAT(c.text_of("leaderboard.html"), says("9.00x") && !says("winner") && !says("runner-up"));
}

TEST_CASE("names and output stay text") {
  const std::string name = "=SUM(1,2)<b>\"|\x01\xFF";
  Class c;
  c.add(name, {wrong("scan", "</pre><script>]]>\x1B[0m\xC0\xAF\n```"), missing("sgemm")})
      .sender.canvas_id = "1";
  c.finish();
  for (const char* file : {"grades.csv", "canvas-import.csv"})
    CHECK_THAT(c.text_of(file), says("\n\"'=SUM(1,2)<b>\"\"|\uFFFD\uFFFD\","));
  for (const std::string& page :
       {c.text_of("class.html"), c.text_of("junit.xml"), c.text_of(name, "feedback.html")}) {
    CHECK_THAT(page, says("&lt;b&gt;&quot;") && !says("<b>") && !says("<script") && !says("]]>"));
    CHECK(page.find_first_of("\x01\x1B\xC0\xFF") == std::string::npos);
  }
  CHECK(json::accept(c.text_of(name, "gradescope.json")));
  CHECK_THAT(c.text_of("summary.md"), says("    </pre><script>") && !says("\n```"));
  c.add("other");
  c.finish();
  CHECK_THAT(c.text_of("summary.md"), says(R"(\<b\>\"\|)"));
  CHECK(returns::csv_row({"+1", " @a", "-x", "-", "a;=b"}) == "'+1,' @a,'-x,-,\"a;=b\"\n");
  CHECK(clean("é\xED\xA0\x80😀\uFFFF") == "é\uFFFD\uFFFD\uFFFD😀\uFFFD");
}

TEST_CASE("a flood of text stays within PrairieLearn's limit") {
  std::string flood;
  while (flood.size() < 2'000'000) flood += "\"\"\"é";
  Class c;
  c.add("loud", {wrong("scan", flood), wrong("sgemm", flood)});
  c.finish();
  CHECK(c.text_of("loud", "prairielearn.json").size() < 1'000'000);
}

TEST_CASE("a later run removes its own files for a student who has gone, and nothing else") {
  Mixed c;
  write_file(c.options.out / "students/slow/notes.txt", "mine");
  c.attempts.resize(1);
  c.finish();
  CHECK_FALSE((c.has("students/idle") || c.has("students/slow/feedback.html")));
  CHECK((c.has("students/slow/notes.txt") && c.has("results/slow/scan.json")));
}

}  // namespace
}  // namespace kernelcraft::returns_test
