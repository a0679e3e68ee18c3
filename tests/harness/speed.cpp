// Problem sizes, gates and sampling: the arithmetic behind a speed verdict.

#include <algorithm>
#include <cmath>

#include <catch2/catch_approx.hpp>

#include "harness/sizes.hpp"
#include "harness/timing/ceilings.hpp"
#include "harness/timing/disturbance.hpp"
#include "harness/timing/sampling.hpp"
#include "helpers.hpp"
#include "model/gate.hpp"

namespace kernelcraft {
namespace {

using Catch::Approx;

constexpr std::size_t kMiB = 1 << 20;

Plan plan_with_minimum(double minimum, const CalibratedSpeedups& calibration = {}) {
  Plan plan;
  plan.min_speedup = minimum;
  plan.calibration = calibration;
  return plan;
}

// Against marks of 4x to pass and 8x for gold.
Speed speed_of(double speedup, double spread = 0) {
  Speed speed;
  speed.baseline = {speedup, spread, 9};
  speed.answer = {1, spread, 9};
  speed.required = 4;
  speed.gold = 8;
  return speed;
}

TEST_CASE("a timed problem outgrows the cache, and fits a small GPU") {
  CHECK(streaming_bytes(50 * kMiB, 80000 * kMiB) == 400 * kMiB);
  CHECK(streaming_bytes(1 * kMiB, 3500 * kMiB) == 256 * kMiB);
  CHECK(streaming_bytes(32 * kMiB, 600 * kMiB) == 150 * kMiB);  // 4 GB, mostly taken by a desktop
}

TEST_CASE("the sizes include those at which indexing goes wrong") {
  const std::vector<std::size_t> sizes = edge_sizes();
  for (const std::size_t n : {0, 1, 31, 33, 255, 257, 1023, 1025, 4099}) {
    CHECK(std::ranges::count(sizes, n) == 1);
  }
  CHECK(std::ranges::max(large_sizes()) > 1 << 24);
  CHECK(std::ranges::max(large_sizes()) * 3 * sizeof(float) < 256 * kMiB);
  CHECK(
      std::ranges::any_of(edge_extents(), [](Extent e) { return e.rows > e.cols && e.cols > 32; }));
  CHECK(
      std::ranges::any_of(edge_extents(), [](Extent e) { return e.cols > e.rows && e.rows > 32; }));
}

TEST_CASE("the gate is the lower of the minimum and 0.8 of the plain reference") {
  const Gate high = choose_gate(plan_with_minimum(4), "GPU", {{10, 22}});
  CHECK(high.required == 4);
  CHECK(high.gold.value() == Approx(20));
  CHECK(choose_gate(plan_with_minimum(4), "GPU", {{2, 22}}).required.value() == Approx(1.6));
}

TEST_CASE("there is no gate under 1.2x, nor without a minimum") {
  CHECK(choose_gate(plan_with_minimum(4), "T4", {{1.51, 9}}).required.has_value());
  const Gate noise = choose_gate(plan_with_minimum(4), "T4", {{1.49, 9}});
  CHECK_FALSE((noise.required || noise.gold));
  CHECK_THAT(noise.why_none, says("T4") && says("1.49x"));
  const Gate advice = choose_gate({}, "T4", {{10, 10}});
  CHECK_FALSE(advice.required.has_value());
  CHECK_THAT(advice.why_none, says("no speed gate"));
}

TEST_CASE("a copy without solutions is gated only on a calibrated GPU") {
  const Plan plan = plan_with_minimum(4, {{"H100", {2.5, 11}}});
  CHECK(choose_gate(plan, "H100", std::nullopt).required.value() == Approx(2));
  CHECK(choose_gate(plan, "H100", std::nullopt).gold.value() == Approx(10));
  CHECK(choose_gate(plan, "H100", {{10, 10}}).required == 4);  // a measurement comes first

  const Gate elsewhere = choose_gate(plan, "T4", std::nullopt);
  CHECK_FALSE(elsewhere.required.has_value());
  CHECK_THAT(elsewhere.why_none, says("no figures for the T4") && says("graded on: H100"));
}

TEST_CASE("passing and gold begin at their marks, and need a gate") {
  CHECK_FALSE(speed_of(3.99).passes());
  CHECK(speed_of(4).passes());
  CHECK_FALSE(speed_of(7.99).earns_gold());
  CHECK(speed_of(8).earns_gold());
  Speed ungated = speed_of(100);
  ungated.required.reset();
  CHECK_FALSE((ungated.passes() || ungated.earns_gold()));
}

TEST_CASE("an outlier moves neither the median nor the spread") {
  const Timing timing = summarize({11, 900, 10, 9, 0.01});
  CHECK(timing.ms == 10);
  CHECK(timing.spread == Approx(0.2));
  CHECK(timing.samples == 5);
  CHECK(summarize({2, 4}).ms == 3);
  CHECK(summarize({7}).spread == 0);
}

TEST_CASE("a result within noise of a mark gets more samples") {
  CHECK(is_too_close_to_call(speed_of(3.95)));
  CHECK(is_too_close_to_call(speed_of(8.1)));
  CHECK_FALSE(is_too_close_to_call(speed_of(4.5)));
  CHECK(is_too_close_to_call(speed_of(4.5, 0.1)));
}

TEST_CASE("a slow implementation gets few samples, and a record time is verified") {
  CHECK_FALSE(has_had_its_share({}));
  CHECK_FALSE(has_had_its_share({200, 200}));
  CHECK(has_had_its_share({200, 200, 200}));
  CHECK(has_had_its_share({3000}));
  CHECK(must_verify(5, INFINITY));
  CHECK(must_verify(0.9, 1));
  CHECK_FALSE(must_verify(0.99, 1));
}

TEST_CASE("a busy GPU shows in the references' times, or in time that a kernel loses") {
  const std::vector<double> steady{0.120, 0.121, 0.120, 0.123, 0.120};
  const std::vector<double> none_lost(10, 0.0);
  CHECK_FALSE(is_disturbed({{steady, {221, 221, 222}}, none_lost}));
  CHECK_FALSE(is_disturbed({{{0.12, 2.3, 0.12, 0.12, 4.4}}, none_lost}));  // the median holds
  CHECK_FALSE(is_disturbed({{{1.7, 2.7, 3.1, 2.4, 2.9}}, none_lost}));     // pages that migrate
  CHECK_FALSE(is_disturbed({{{0.008, 0.03, 0.04}}, none_lost}));           // slow launches
  CHECK_FALSE(is_disturbed({{steady}, {0, 0, 0.5, 0, 0, 0, 0.2, 0, 0, 0}}));

  CHECK(is_disturbed({{steady, {0.12, 2.3, 2.2, 0.12, 4.4}}, none_lost}));
  CHECK(is_disturbed({{{442, 441, 442}}, std::vector(10, 0.45)}));  // slowed, but steadily
  CHECK(is_disturbed({{steady}, {0, 0.5, 0.5, 0, 0, 0, 0.5, 0, 0, 0}}));
}

TEST_CASE("a disturbed measurement is made again, but not for ever") {
  const auto outcome_of = [](const std::vector<Measurement>& script) {
    std::size_t made = 0;
    std::size_t pauses = 0;
    Measurement last = measure_until_quiet([&] { return script.at(made++); }, [&] { ++pauses; });
    CHECK(made == script.size());
    CHECK(pauses == made - 1);
    return last;
  };
  const Measurement busy{.was_disturbed = true};
  CHECK_FALSE(outcome_of({Measurement{}}).was_disturbed);
  CHECK_FALSE(outcome_of({busy, busy, {}}).was_disturbed);
  CHECK(outcome_of({busy, busy, busy}).was_disturbed);
  CHECK(outcome_of({busy, {"wrong", true}}).fault == "wrong");
}

TEST_CASE("a rate well above the hardware's is flagged") {
  const Throughput rate = throughput_of(Work::bytes(2'000'000'000), 1, 1.9e12).value();
  CHECK(rate.rate == Approx(2000));
  CHECK(rate.unit == "GB/s");
  CHECK_FALSE(is_implausible(rate));
  CHECK(is_implausible(throughput_of(Work::bytes(2'000'000'000), 0.5, 1.9e12).value()));
  CHECK(throughput_of(Work::flops(1), 1, 1)->unit == "GFLOP/s");
  CHECK_FALSE(throughput_of({}, 1, 1).has_value());
}

}  // namespace
}  // namespace kernelcraft
