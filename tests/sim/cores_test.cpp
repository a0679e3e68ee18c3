// Launches that run on several cores, with fewer checks, or for long.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "simulated.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using nlohmann::json;

namespace {

std::vector<std::string> kinds_found(const Outcome& outcome) {
  std::vector<std::string> kinds;
  for (const json& finding : outcome.report["findings"]) kinds.push_back(finding["kind"]);
  return kinds;
}

/// Addresses differ between processes, so those of a costliest request count from its first.
json comparable_lines(const Outcome& outcome, bool keeps_costliest) {
  json lines = outcome.report["lines"];
  for (json& line : lines) {
    for (const char* name : {"global_load_costliest", "global_store_costliest"}) {
      if (!keeps_costliest) line.erase(name);
      if (!line.contains(name)) continue;
      json& addresses = line[name]["addresses"];
      const std::int64_t first = *std::ranges::find_if(addresses, &json::is_number);
      for (json& address : addresses) {
        if (!address.is_null()) address = address.get<std::int64_t>() - first;
      }
    }
  }
  return lines;
}

}  // namespace

TEST_CASE("A seed repeats a run on any number of cores") {
  std::vector<std::string> scenarios = correct_scenarios("cores");
  REQUIRE(scenarios.size() >= 7);
  scenarios.insert(scenarios.end(), {"first_and_last_block", "lost_updates", "undone_writes"});
  const std::string settings =
      GENERATE("KERNELCRAFT_SIM_SEED=5", "KERNELCRAFT_SIM_SEED=5 KERNELCRAFT_SIM_FAST=1");
  for (const std::string& scenario : scenarios) {
    const Outcome alone = simulate("cores", scenario, settings + " KERNELCRAFT_SIM_CORES=1");
    CAPTURE(scenario, settings, alone.errors);
    CHECK_THAT(alone.output, EndsWith("cudaSuccess\n"));
    for (const char* cores : {" KERNELCRAFT_SIM_CORES=2", " KERNELCRAFT_SIM_CORES=7"}) {
      const Outcome shared = simulate("cores", scenario, settings + cores);
      CHECK(shared.output == alone.output);
      CHECK(shared.report["findings"] == alone.report["findings"]);
      CHECK(comparable_lines(shared, true) == comparable_lines(alone, true));
    }
  }
}

TEST_CASE("Workers count what the exact run counts") {
  for (const std::string& scenario : correct_scenarios("cores")) {
    const Outcome shared = simulate("cores", scenario, "KERNELCRAFT_SIM_CORES=3");
    // Only the seeded schedule is ever speculative.
    const Outcome exact = simulate("cores", scenario, "KERNELCRAFT_SIM_SCHEDULE=forward");
    CAPTURE(scenario);
    CHECK(kinds_found(shared).empty());
    CHECK(comparable_lines(shared, false) == comparable_lines(exact, false));
  }
}

TEST_CASE("The seed still decides the order of atomics") {
  const std::string scenario = GENERATE("float_sums", "tickets");
  CHECK(simulate("cores", scenario, "KERNELCRAFT_SIM_SEED=1").output !=
        simulate("cores", scenario, "KERNELCRAFT_SIM_SEED=2").output);
}

TEST_CASE("A fault in the last block is found, and the fast mode finds only bad addresses") {
  using Kinds = std::vector<std::string>;
  const auto [scenario, kind, is_about_bounds] = GENERATE(
      table<std::string, std::string, bool>({{"first_and_last_block", "global-race", false},
                                             {"undone_writes", "uninitialized-read", false},
                                             {"overrun", "out-of-bounds", true}}));
  CAPTURE(scenario);
  CHECK(kinds_found(simulate("cores", scenario, "KERNELCRAFT_SIM_CORES=4")) == Kinds{kind});
  CHECK(
      kinds_found(simulate("cores", scenario, "KERNELCRAFT_SIM_CORES=4 KERNELCRAFT_SIM_FAST=1")) ==
      (is_about_bounds ? Kinds{kind} : Kinds{}));
}

TEST_CASE("Random accesses have a finding exactly when they race") {
  int racy = 0;
  constexpr int kSeeds = 200;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Outcome outcome =
        simulate("cores", "table", "KERNELCRAFT_SIM_SEED=" + std::to_string(seed));
    CAPTURE(seed);
    CHECK(outcome.output ==
          (kinds_found(outcome).empty() ? "clean\ncudaSuccess\n" : "racy\ncudaSuccess\n"));
    racy += outcome.output.starts_with("racy");
  }
  CHECK(racy > kSeeds / 8);
  CHECK(racy < kSeeds - kSeeds / 8);
}

TEST_CASE("A long loop is not refused, and the run says where it is") {
  const Outcome outcome = simulate("cores", "for_minutes", "KERNELCRAFT_SIM_PROGRESS=1 timeout 5");
  constexpr int kStoppedByTimeout = 124;
  CHECK(outcome.status == kStoppedByTimeout);
  CHECK_THAT(outcome.errors, ContainsSubstring("--fast"));
  CHECK_THAT(outcome.errors, ContainsSubstring("0 of 1 blocks, in the loop at cores.cu:"));
}
