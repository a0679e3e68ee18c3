// The stored attempts. attempts-1.json is what a released version wrote: never update it.

#include "made_up.hpp"

namespace kernelcraft {
namespace {

struct Store {
  TempDir folder;
  fs::path file = folder.path() / "attempts/reduce.json";
  std::string warnings;
  Attempts attempts{file.parent_path(), [this](const auto& text) { warnings += text; }};

  void store_made_up() const {
    attempts.update("reduce", [](History& history) { history = made_up_history(); });
  }
};

TEST_CASE_METHOD(Store, "attempts are read back whole, also those of schema 1") {
  SECTION("just written") { store_made_up(); }
  SECTION("the sample") {
    write_file(file, read_file(kSourceDir / "tests/learner/samples/attempts-1.json"));
  }
  const History history = attempts.read("reduce");
  REQUIRE(history.attempts.size() == 4);
  CHECK(history.attempts[2].gold);
  CHECK(history.last_timed()->speed->speedup() == 6.4);
  CHECK(history.vendor_ms(*history.last_timed()) == 1);
  CHECK(page_of(history) == page_of(made_up_history()));
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Store, "damaged attempts are set aside, and a later release's are left alone") {
  write_file(file, "{\"schema\": 1, \"attem");
  store_made_up();
  CHECK_THAT(warnings, says("Your answer and your progress are untouched"));
  CHECK_FALSE(fs::is_empty(folder.path() / "backups"));
  CHECK(attempts.read("reduce").attempts.size() == 4);

  write_file(file, "{\"schema\": 2}");
  CHECK_THAT(error_of([&] { store_made_up(); }), says("reduce.json"));
  CHECK(read_file(file) == "{\"schema\": 2}");
}

TEST_CASE_METHOD(Store, "stored counts keep textures and tensor cores off the roofline") {
  const auto page_with = [&](std::uint64_t Counts::* count) {
    Result result = simulated_result("a race");
    Counts& counts = result.observation.lines.front().counts;
    counts.float_operations = 320;
    counts.global_loads = {.requests = 1, .cost = 4, .ideal_cost = 4};
    counts.*count = 32;
    attempts.update("reduce", [&](History& history) { history.add(result, "source", kNoon); });
    return page_of(attempts.read("reduce"));
  };
  CHECK_THAT(page_with(&Counts::constant_loads), says("your code, counted: 2.50"));
  CHECK_THAT(page_with(&Counts::texture_fetches), says("has no place on one"));
  CHECK_THAT(page_with(&Counts::matrix_multiply_adds), says("has no place on one"));
}

TEST_CASE("checking one source again is no new attempt, unless on another device") {
  History history;
  history.add(timed_result(2), "same", kNoon);
  history.add(timed_result(4), "same", kNoon + 1);
  REQUIRE(history.attempts.size() == 1);
  CHECK(history.attempts[0].speed->answer.ms == 4);
  history.add(simulated_result("a race"), "same", kNoon + 2);
  CHECK(history.attempts.size() == 2);
}

TEST_CASE("a vendor's time counts only for its own GPU and problem") {
  History history;
  history.add(timed_result(2), "source", kNoon);
  history.add(VendorTime{"Another GPU", kTimedProblem, 1});
  history.add(VendorTime{kGpu, "n = 5", 1});
  CHECK_FALSE(history.vendor_ms(history.attempts[0]));
}

}  // namespace
}  // namespace kernelcraft
