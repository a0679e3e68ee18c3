// The parts of the runtime that only other people's programs use.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "simulated.hpp"

using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

TEST_CASE("Graphs, arrays, pools and attributes give right results and raise no alarm") {
  const std::string program = GENERATE("graphs-90", "resources-90");
  const std::vector<std::string> scenarios = correct_scenarios(program);
  REQUIRE(scenarios.size() >= 4);
  for (const std::string& scenario : scenarios) {
    const Outcome outcome = simulate(program, scenario);
    CAPTURE(program, scenario, outcome.errors);
    CHECK(outcome.output == "cudaSuccess\n");
    CHECK(outcome.report["findings"] == json::array());
    CHECK(outcome.report["unsupported"] == json::array());
  }
}

TEST_CASE("Mistakes with the memory and the conditions of graphs are found") {
  const auto [scenario, list, phrase] = GENERATE(table<std::string, std::string, std::string>({
      {"freed_by_graph", "findings", "use-after-free"},
      {"kept_from_last_launch", "findings", "uninitialized-read"},
      {"branches_race", "findings", "global-race"},
      {"condition_never_set", "findings", "nothing has set"},
      {"while_without_end", "unsupported", "cudaGraphSetConditional"},
  }));
  if (simulate("graphs-90", "--list").output.find(scenario) == std::string::npos)
    SKIP("This toolkit is too old for conditional nodes.");
  const json report = simulate("graphs-90", scenario).report;
  CAPTURE(scenario, report["findings"], report["unsupported"]);
  REQUIRE(report["findings"].size() + report["unsupported"].size() == 1);
  CHECK_THAT(report[list].dump(), ContainsSubstring(phrase));
}
