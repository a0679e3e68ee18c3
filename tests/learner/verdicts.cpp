// From a test process's events to a verdict, and from a verdict to what people and scripts read.

#include <csignal>

#include <nlohmann/json.hpp>

#include "helpers.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/transcript.hpp"
#include "learner/remote/result_json.hpp"
#include "learner/selftest/suites.hpp"
#include "learner/terminal/json.hpp"
#include "learner/terminal/tables.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft {
namespace {

using nlohmann::json;
using enum Status;

Exit ended(int code, int signal = 0, bool timed_out = false) {
  Exit exit;
  exit.code = code;
  exit.signal = signal;
  exit.timed_out = timed_out;
  return exit;
}

// Three checks are planned, the first has passed, and the answer is running in the second.
struct InSecondCheck {
  Transcript transcript{Seconds(5)};

  InSecondCheck() {
    transcript.record(
        {Event::Type::planned,
         "H200",
         {{Kind::correctness, "small"}, {Kind::correctness, "large"}, {Kind::speed, "fast"}}});
    transcript.record({Event::Type::finished, "", {{Kind::correctness, "small", passed}}});
    REQUIRE(transcript.record({Event::Type::calling, "n = 7"}) == Seconds(5));
  }
};

Speed sample_speed() {
  Speed speed;
  speed.shape = "n = 64";
  speed.baseline = {8, 0.01, 9};
  speed.answer = {0.5, 0.02, 9};
  speed.plain_reference = {1, 0, 9};
  speed.fastest_reference = {0.5, 0, 9};
  speed.required = 4;
  speed.gold = 14.5;
  speed.throughput = {3000, 4000, "GB/s"};
  return speed;
}

Result result_of(const std::vector<Check>& checks) {
  Result result;
  result.exercise = "reduce";
  result.source = "reduce.cu";
  result.device = "H200";
  result.seed = 42;
  result.checks = checks;
  result.repeat_command = "./course check reduce --seed 42";
  return result;
}

const Check kBuilt{Kind::build, "compiles", passed};
const Check kRight{Kind::correctness, "sums", passed};
const Check kNotRun{Kind::correctness, "sums", skipped, "Needs a GPU."};
const Check kFast{Kind::speed, "is fast", passed, "", sample_speed()};
const Check kUntimed{Kind::speed, "is fast", skipped, "No gate."};
const Check kUnsafe{Kind::safety, "stays inside", failed, "wrote past the end"};

Exercise sample_exercise(const std::string& id, int points) {
  Exercise exercise;
  exercise.id = id;
  exercise.chapter = "01-first";
  exercise.title = "A title";
  exercise.points = points;
  exercise.peer_name = "CUB";
  return exercise;
}

// A contract may gain fields, so only those in `promised` are compared.
void require_fields(const json& found, const std::string& promised) {
  const json fields = json::parse(promised).flatten();
  for (const auto& [pointer, value] : fields.items()) {
    CAPTURE(pointer);
    CHECK(found.at(json::json_pointer(pointer)).dump() == value.dump());
  }
}

TEST_CASE("a rule that a GPU cannot see takes the simulator's verdict, and no other rule does") {
  Result on_gpu = result_of({{Kind::build, "seen", passed},
                             {Kind::build, "unseen", skipped, "Only the simulator sees it."},
                             {Kind::build, "not reached", skipped, kEarlierFailure}});
  add_simulated_checks(on_gpu, result_of({{Kind::build, "seen", failed},
                                          {Kind::build, "unseen", failed, "No child grid."},
                                          {Kind::build, "not reached", passed}}));
  REQUIRE(on_gpu.checks.size() == 3);
  CHECK(on_gpu.checks[0].status == passed);
  CHECK((on_gpu.checks[1].status == failed && on_gpu.checks[1].message == "No child grid."));
  CHECK(on_gpu.checks[2].status == skipped);
}

TEST_CASE("the simulator settles a case that a GPU skipped, and its finding of a leak binds") {
  Result on_gpu = result_of({{Kind::correctness, "shares", skipped, "Not on this system."}});
  add_simulated_checks(on_gpu, result_of({{Kind::correctness, "shares", passed}}));
  CHECK(on_gpu.status() == passed);

  add_simulated_checks(on_gpu, result_of({{Kind::safety, kFreesItsMemory, failed},
                                          {Kind::safety, kSimulatedSafety, skipped}}));
  CHECK(on_gpu.status() == failed);
  CHECK_FALSE(on_gpu.needs_review());
}

TEST_CASE("wrong values on the simulator fail an answer that a GPU found right") {
  const auto joined_with = [](const std::string& failure, Status safety) {
    Result on_gpu = result_of({{Kind::correctness, "adds", passed}});
    add_simulated_checks(on_gpu, result_of({{Kind::correctness, "adds", failed, failure},
                                            {Kind::safety, kSimulatedSafety, safety}}));
    return on_gpu;
  };
  for (const Status safety : {skipped, passed}) {
    const Result wrong = joined_with("out[3] should be 1.", safety);
    REQUIRE(wrong.status() == failed);
    CHECK(wrong.checks.size() == 2);
    CHECK_THAT(wrong.first_failure()->message, says("out[3]") && says("only on the simulator"));
  }
  CHECK(joined_with("out[3] should be 1.", failed).first_failure()->name == kSimulatedSafety);

  const Result slow = joined_with("With n = 7: did not finish within 60 s.", skipped);
  CHECK((slow.status() == passed && slow.needs_review()));
}

TEST_CASE("beside a speed gate, a count is advice unless it is required") {
  const auto status_with = [](const std::string& name) {
    Result on_gpu = result_of(
        {{Kind::correctness, "right", passed}, {Kind::speed, "fast", passed, "", sample_speed()}});
    add_simulated_checks(on_gpu, result_of({{Kind::efficiency, name, failed}}));
    return on_gpu.status();
  };
  CHECK(status_with("makes one pass") == passed);
  CHECK(status_with("makes one pass (required)") == failed);
}

TEST_CASE("a disturbed timing neither passes an answer, nor fails it, nor earns gold") {
  Result busy = result_of({{Kind::correctness, "right", passed},
                           {Kind::speed, "fast", passed, "", sample_speed()},
                           {Kind::speed, "fast when large", skipped, kGpuWasBusy}});
  CHECK(busy.status() == skipped);
  CHECK_FALSE(busy.earns_gold());
  CHECK_THAT(render_verdict(busy, Style(false)), says("kept the GPU busy") && says("No verdict."));

  // A count that the gate would have overruled stays advice.
  busy.checks.erase(busy.checks.begin() + 1);
  add_simulated_checks(busy, result_of({{Kind::efficiency, "makes one pass", failed}}));
  CHECK(busy.status() == skipped);
  add_simulated_checks(busy, result_of({{Kind::safety, kSimulatedSafety, failed}}));
  CHECK(busy.status() == failed);
}

TEST_CASE("a verdict that comes back from a host is still a measured one") {
  Result there = result_of({kRight, kFast});
  there.failed_call = {"sums", "n = 7", true};
  there.output = "printed\n";
  Result here = received_result(parse_json(json_line(sent_result(there))));
  here.repeat_command = there.repeat_command;
  CHECK(here.earns_gold());
  CHECK(result_json(here) == result_json(there));
  CHECK(here.failed_call.value().size == "n = 7");
}

TEST_CASE("an event counts only with the token") {
  const Check check{Kind::speed, "is fast", failed, "two\nlines \xFF", sample_speed()};
  const std::string line = encode({Event::Type::finished, "", {check}}, "secret");
  CHECK_FALSE(contains(line, "\n"));
  const Check back = decode_event("stray bytes" + line, "secret").value().checks.at(0);
  CHECK(back.status == failed);
  CHECK(back.message.starts_with("two\nlines"));
  CHECK(back.speed.value().speedup() == 16);
  CHECK_FALSE(back.speed->peer.has_value());

  CHECK_FALSE(decode_event(line, "another").has_value());
  CHECK_FALSE(decode_event(line.substr(6), "secret").has_value());
  CHECK_FALSE(decode_event(line.substr(0, 30), "secret").has_value());
}

TEST_CASE("a plan keeps every bit of the seed") {
  Plan plan;
  plan.seed = ~std::uint64_t{0} - 1;
  plan.calibration["T4"] = {2, 3};
  const Plan back = decode_plan(encode(plan));
  CHECK(back.seed == plan.seed);
  CHECK(back.calibration.at("T4").fastest == 3);
  CHECK_FALSE(back.min_speedup.has_value());
}

TEST_CASE_METHOD(InSecondCheck, "a check that is cut short fails, with the cause") {
  for (const auto& [cause, exit] :
       std::map<std::string, Exit>{{"ended the whole program (exit status 0)", ended(0)},
                                   {"device pointer outside a kernel", ended(0, SIGSEGV)},
                                   {"divided an integer by zero", ended(0, SIGFPE)},
                                   {"An assert failed", ended(0, SIGABRT)},
                                   {"without returning its value", ended(0, SIGILL)},
                                   {"when memory runs out", ended(0, SIGKILL)},
                                   {"did not finish within 5 s", ended(0, SIGKILL, true)}}) {
    const std::vector<Check> checks = transcript.conclude(exit);
    REQUIRE(checks.size() == 3);
    CHECK(checks[0].status == passed);
    CHECK(checks[1].status == failed);
    CHECK_THAT(checks[1].message, says("With n = 7: ") && says(cause));
    CHECK(checks[2].status == skipped);
  }
}

TEST_CASE_METHOD(InSecondCheck, "a fault of the machine is never a verdict") {
  CHECK(transcript.record({Event::Type::returned}) == Transcript::kHarnessLimit);
  CHECK_THAT(error_of([&] { transcript.conclude(ended(0, SIGKILL, true)); }),
             says("not a verdict"));
  CHECK_THAT(error_of([&] { transcript.conclude(ended(0, SIGKILL)); }), says("not a verdict"));
  CHECK_THAT(transcript.conclude(ended(0, SIGSEGV))[1].message, says("After the answer returned"));
  transcript.record({Event::Type::broken, "The GPU is gone."});
  CHECK(error_of([&] { transcript.conclude(ended(0)); }) == "The GPU is gone.");
  CHECK_THAT(error_of([] { Transcript(Seconds(5)).conclude(ended(127)); }),
             says("did not start (exit status 127)"));
}

TEST_CASE("a result passes only if correctness was checked and nothing failed") {
  CHECK(result_of({}).status() == skipped);
  CHECK(result_of({kBuilt, kNotRun, kFast}).status() == skipped);
  CHECK(result_of({kBuilt, kRight, kUntimed}).status() == passed);
  CHECK(result_of({kBuilt, kRight, kUnsafe, kFast}).status() == failed);
  CHECK(result_of({kBuilt, kRight, kFast}).earns_gold());
  CHECK_FALSE(result_of({kBuilt, kRight, kUnsafe, kFast}).earns_gold());
}

TEST_CASE("a verdict on the terminal says what happened, and why") {
  const Style plain(false);
  CHECK_THAT(render_verdict(result_of({kRight, kFast}), plain),
             says("H200, seed 42") && says("8.00 ms") && says("0.500 ms") &&
                 says("16.0x (pass 4.00x, gold 14.5x)") && says("3000 GB/s, 75% of the 4000") &&
                 says("Passed, with gold."));
  CHECK_THAT(render_verdict(result_of({kRight, kUntimed}), plain),
             says("No gate.") && says("One check could not be made"));
  CHECK_THAT(render_verdict(result_of({kBuilt, kNotRun}), plain),
             says("Needs a GPU.") && says("Not checked.") && !says("Passed"));

  Result failure = result_of({kRight, kUnsafe});
  failure.output = "\x1b[2J" + std::string(100000, 'x') + std::string(5000, '\n');
  const std::string text = render_verdict(failure, plain);
  CHECK_THAT(text, says("FAIL  safety") && says("wrote past the end") &&
                       says("./course check reduce --seed 42") && !says("\x1b"));
  CHECK(text.size() < 2000);
  CHECK_THAT(render_verdict(failure, Style(true)), says("\x1b[1;31mFAIL\x1b[0m"));
}

TEST_CASE("the list gives points for passed exercises only") {
  const std::string list =
      render_list({sample_exercise("a", 10), sample_exercise("b", 20), sample_exercise("c", 40)},
                  {{"a", {State::passed, true}}, {"b", {State::failed}}, {"gone", {State::passed}}},
                  Style(false));
  CHECK_THAT(list, says("gold    a") && says("failed  b") && says("todo    c") &&
                       says("1 of 3 exercises passed, 1 with gold; 10 of 70 points."));
}

TEST_CASE("the JSON of check keeps its contract") {
  Result result = result_of({kRight, kFast});
  result.backend = Backend::gpu;
  result.output = "not UTF-8: \xFF";
  const json document = json::parse(result_json(result));
  require_fields(document, R"({"schema": 1, "exercise": "reduce", "backend": "gpu",
      "device": "H200", "seed": 42, "status": "passed", "checks": [
      {"kind": "correctness", "name": "sums", "status": "passed", "message": ""},
      {"kind": "speed", "name": "is fast", "status": "passed", "message": "",
       "speedup": 16.0, "required": 4.0, "gold": 14.5}]})");
  CHECK_FALSE(document["checks"][0].contains("speedup"));
}

TEST_CASE("the JSON of list keeps its contract") {
  require_fields(json::parse(list_json({sample_exercise("a", 10), sample_exercise("b", 20)},
                                       {{"b", {State::passed}}})),
                 R"({"schema": 1, "exercises": [
      {"id": "a", "chapter": "01-first", "title": "A title", "points": 10, "state": "todo"},
      {"id": "b", "state": "passed"}]})");
}

TEST_CASE("the JSON of bench keeps its contract") {
  std::vector<Benchmark> benchmarks{{sample_exercise("a", 1), "H200", sample_speed(), ""},
                                    {sample_exercise("b", 1), "H200", sample_speed(), ""},
                                    {sample_exercise("c", 1), "", std::nullopt, "Not timed."}};
  benchmarks[0].speed->peer = {0.25, 0, 9};
  benchmarks[1].why_unmeasured = "No cuDNN.";
  benchmarks[1].rungs = {{"right.cu", sample_speed()}, {"wrong.cu", std::nullopt, "Wrong."}};
  const json document = json::parse(bench_json(benchmarks));
  require_fields(document, R"({"schema": 1, "device": "H200", "exercises": [
      {"id": "a", "baseline_ms": 8.0, "reference_ms": 0.5, "peer": "CUB", "peer_ms": 0.25},
      {"id": "b", "why_no_peer": "No cuDNN.", "rungs": [{"source": "right.cu", "baseline_ms": 8.0},
                                                        {"source": "wrong.cu", "message": "Wrong."}]}]})");
  CHECK(document["exercises"].size() == 2);
  CHECK_FALSE(document["exercises"][1].contains("peer"));
  CHECK_THAT(render_benchmarks(benchmarks, Style(false)),
             says("16.0x") && says("0.50  CUB") && says("Not timed.") && says("x  right.cu") &&
                 says("no time  wrong.cu"));
}

// The last line of selftest, were this script the only test program.
std::string selftest_summary_of(const std::string& script) {
  const TempDir project;
  write_file(project.path() / "meson.build",
             "project('p')\ntest('t', find_program('sh'), args: files('t'), protocol: 'tap', "
             "suite: 'programs')");
  write_file(project.path() / "t", script);
  Course course = Course::in(kBuildDir);
  course.build_dir = project.path() / "build";
  course.is_built = true;
  REQUIRE(run({.arguments = {course.meson, "setup", course.build_dir, project.path()},
               .environment = {{"NINJA", course.ninja}}})
              .succeeded());
  Tally tally(Style(false), [](std::string_view) {});
  test_programs({course, {}, tally});
  return std::string(split_lines(tally.summary()).back());
}

TEST_CASE("selftest counts a skip as a skip, and a program that stops early as a failure") {
  CHECK(selftest_summary_of("echo 1..2; echo ok 1; echo 'ok 2 - b # SKIP why'") ==
        "1 passed, 0 failed, 1 skipped");
  CHECK(selftest_summary_of("echo 1..1; echo 'not ok 1 - a # SKIP'; exit 1") ==
        "0 passed, 1 failed, 0 skipped");
  CHECK(selftest_summary_of("echo 1..2; echo ok 1") == "1 passed, 1 failed, 0 skipped");
  CHECK(selftest_summary_of("echo 1..1; echo ok 1; exit 3") == "1 passed, 1 failed, 0 skipped");
  CHECK(selftest_summary_of("true") == "0 passed, 1 failed, 0 skipped");
}

}  // namespace
}  // namespace kernelcraft
