// Late penalties, extensions and overrides.

#include "returns_class.hpp"

namespace kernelcraft::returns_test {
namespace {

TEST_CASE("lateness costs a share of the possible points for each day beyond an extension") {
  Class c;
  c.add("prompt");
  for (const char* name : {"marked", "excused", "slow", "very slow"})
    c.add(name).arrival.is_marked_late = true;
  c.set_adjustments(R"(schema = 1
    late_percent_per_day = 10
    student = [{who = "excused", extension_days = 1},
               {who = "slow", days_late = 3, extension_days = 0.5},
               {who = "Very Slow", days_late = 30}])");
  c.finish();
  CHECK(c["prompt"].score() == 19);
  CHECK(c["marked"].score() == 17);
  CHECK(c["excused"].score() == 19);
  CHECK(c["slow"].score() == 14);
  CHECK(c["very slow"].score() == 0);
  CHECK_THAT(c.text_of("slow", "feedback.html"),
             says("Late by 3 days, with an extension of 0.5 days, for a penalty of 5."));
}

TEST_CASE("an override settles what was pending or unfinished") {
  Class c;
  c.add("ann", {rerun("scan"), timed("sgemm", 4)}).sender.canvas_id = "17";
  c.add("bo", {pending("scan"), wrong("sgemm")}).arrival.is_marked_late = true;
  c.set_adjustments(R"(schema = 1
    late_percent_per_day = 10
    student = [{who = "17", exercises = {scan = 7.5}, note = "Seen in person."}, {who = "bo", score = 12}])");
  c.finish();
  CHECK_THAT(c.text_of("grades.csv"),
             says("ann,16.5,20,0,0,final,,ann,7.5,9,,,0\nbo,12,20,0,0,final,,bo,6,0,,,1\n"));
  CHECK_THAT(c.text_of("ann", "feedback.html"), says("Seen in person."));
}

TEST_CASE("an adjustment that cannot be meant is refused") {
  const auto refusal = [](const std::string& entries) {
    Class c;
    for (const char* name : {"Ann Lee", "Bo Li", "bo li"}) c.add(name);
    c.set_adjustments("schema = 1\n" + entries);
    return error_of([&] { c.finish(); });
  };
  CHECK_THAT(refusal(R"(student = [{who = "Anne Lee"}])"), says("Did you mean \"Ann Lee\""));
  CHECK_THAT(refusal(R"(student = [{who = "Li, Bo"}])"), says("fits 2 students"));
  CHECK_THAT(refusal(R"(student = [{who = "Ann Lee"}, {who = "Lee, Ann"}])"),
             says("has an entry already"));
  CHECK_THAT(refusal(R"(student = [{who = "Ann Lee", score = 21}])"),
             says(":2:") && says("0 to 20"));
  CHECK_THAT(refusal(R"(student = [{who = "Ann Lee", exercises = {scam = 1}}])"), says("\"scan\""));
  CHECK_THAT(refusal(R"(student = [{who = "Ann Lee", days_late = 1}])"),
             says("late_percent_per_day"));
  CHECK_THAT(refusal(R"(student = [{who = "4711"}])"), says("not in the class") && !says("mean"));
  CHECK_THAT(refusal(R"(resubmissions = "first")"), says("best"));
  CHECK_THAT(
      refusal(
          R"(team = [{name = "A", members = ["Ann Lee"]}, {name = "B", members = ["Lee, Ann"]}])"),
      says("two teams"));
  CHECK_THAT(refusal(R"(student = [{who = "Ann Lee", extension = 1}])"), says("extension_days"));
}

}  // namespace
}  // namespace kernelcraft::returns_test
