// Beginners' mistakes: each is named at its line, with advice that fits it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "simulated.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using nlohmann::json;

namespace {

struct Mistake {
  std::string scenario;
  std::string kind;                  ///< Of the finding, or "note".
  std::vector<std::string> phrases;  ///< In the message or the cure. After a "!", in neither.
};

const std::string kUnchecked = "unchecked-error", kUnset = "unset-variable",
                  kOutside = "out-of-bounds", kOnHost = "host-pointer-on-device";
const std::string kWithNvccFiles = "KERNELCRAFT_SIM_NVCC_FILES=.";

// clang-format off
const std::vector<Mistake> kHostMistakes = {
  {"square_block", kUnchecked, {"The launch of ramp failed with cudaError", "never looked", "64 x 64 = 4096", "!swapped"}},
  {"swapped_launch", kUnchecked, {"may be swapped"}},
  {"no_blocks", kUnchecked, {"0 blocks in x", "rounded down"}},
  {"overflowed_blocks", kUnchecked, {"-8388607 blocks", "overflowed", "!1024"}},
  {"tall_grid", kUnchecked, {"70000 blocks in y"}},
  {"shared_not_raised", kUnchecked, {"65536 bytes", "cudaFuncSetAttribute"}},
  {"shared_of_whole_grid", kUnchecked, {"for one block", "!cudaFuncSetAttribute"}},
  {"beyond_launch_bounds", kUnchecked, {"__launch_bounds__ allow 64"}},
  {"destroyed_stream", kUnchecked, {"The stream has been destroyed"}},
  {"error_fetched_and_dropped", kUnchecked, {"2048 threads"}},
  {"only_the_wait_is_checked", kUnchecked, {"cudaDeviceSynchronize() does not report"}},
  {"error_taken_by_a_library", kUnchecked, {"2048 threads"}},
  {"abort_after_failure", kUnchecked, {"2048 threads"}},
  {"wrong_direction", kUnchecked, {"cudaMemcpy failed with cudaErrorInvalidValue", "Use cudaMemcpyDeviceToHost"}},
  {"address_of_pointer", kUnchecked, {"without &"}},
  {"elements_allocated", kUnchecked, {"only 64 bytes", "size of an element"}},
  {"sizeof_pointer", kUnchecked, {"cudaMemset failed", "size of a pointer"}},
  {"pointer_passed_by_value", kUnchecked, {"null pointer", "a copy of it"}},
  {"ampersand_forgotten", kUnchecked, {"cudaMalloc failed", "&pointer"}},
  {"negative_size", kUnchecked, {"cudaErrorMemoryAllocation", "-2147483647 bytes"}},
  {"freed_twice", kUnchecked, {"cudaFree failed", "freed already"}},
  {"host_memory_freed", kUnchecked, {"ordinary host memory"}},
  {"pinned_memory_freed", kUnchecked, {"cudaFreeHost"}},
  {"moved_pointer_freed", kUnchecked, {"4 bytes into an allocation"}},
  {"symbol_in_quotes", kUnchecked, {"cudaErrorInvalidSymbol", "no quotes"}},
  {"pointer_as_symbol", kUnchecked, {"which cudaMemcpy takes"}},
  {"symbol_too_small", kUnchecked, {"'table' has only 16 bytes"}},
  {"symbol_as_pointer", kUnchecked, {"'total'", "cudaMemcpyFromSymbol"}},
  {"pitch_in_elements", kUnchecked, {"The source has a pitch of 8", "in bytes"}},
  {"second_device", kUnchecked, {"no device 1"}},
  {"last_call_of_a_function", kUnchecked, {"must be device memory"}},
  {"status_overwritten", kUnchecked, {"cudaFree failed"}},
  {"status_returned_and_dropped", kUnchecked, {"cudaFree failed"}},
  {"device_pointer_read", "device-pointer-on-host", {"byte 8", "cudaMemcpy"}},
  {"device_pointer_given_to_free", "device-pointer-on-host", {"cudaFree", "!cudaMemcpy"}},
  {"crash_of_the_host", "note", {"crashes here"}},
  {"time_read_too_soon", kUnchecked, {"cudaErrorNotReady", "cudaEventSynchronize"}},
  {"wait_before_the_record", kUnchecked, {"cudaErrorNotReady"}},
  {"output_never_awaited", "missing-wait", {"main ended without waiting for greet"}},
  {"kernel_never_awaited", "note", {"main ended without waiting for ramp"}},
  {"upload_in_flight", "note", {"cudaMemcpy at scenarios.cuh:", "still be in flight"}},
  {"last_results_unwritten", "note", {"32 were never written", "offset 128", "rounded up"}},
};

const std::vector<Mistake> kKernelMistakes = {
  {"sum_never_set", kUnset, {"The variable 'sum'", "ends up in global memory"}},
  {"sum_folded_away", kUnset, {"The variable 'total'", "is never set"}},
  {"maximum_never_set", kUnset, {"The variable 'largest'"}},
  {"set_in_some_threads", kUnset, {"The variable 'value'"}},
  {"array_partly_cleared", kUnset, {"The array 'counts'", "= {}"}},
  {"fragment_not_filled", kUnset, {"The fragment 'product'", "fill_fragment"}},
  {"short_memset", "uninitialized-read", {"A fill covered only the first 32 of the 128 bytes", "!__shared__"}},
  {"short_upload", "uninitialized-read", {"A copy covered only the first 8", "sizeof of a pointer"}},
  {"no_memset", "uninitialized-read", {"clear it with cudaMemset", "!covered", "!barrier"}},
  {"no_size", kOutside, {"third parameter", "gives none", "!last block"}},
  {"size_in_elements", kOutside, {"third parameter", "size of an element"}},
  {"shared_by_global_index", kOutside, {"index it by threadIdx", "!last block"}},
  {"left_of_the_first", kOutside, {"negative", "!last block"}},
  {"virtual_from_host", kOnHost, {"virtual table", "!cudaMalloc"}},
  {"shallow_copy", kOnHost, {"does not copy what they point to"}},
  {"struct_left_on_host", kOnHost, {"A device pointer is stored there", "by value"}},
  {"device_variable_as_argument", kOnHost, {"'counters'", "cudaGetSymbolAddress"}},
  {"no_argument", kOutside, {"printf has no argument for the %d", "!last block"}},
  {"too_few_arguments", kOutside, {"%5d that is conversion 2", "missing argument"}},
  {"argument_too_narrow", kOutside, {"no argument of that size for the %f"}},
  {"deep_recursion", "stack-overflow", {"a stack that has 1024", "Each call of bounce", "cudaDeviceSetLimit"}},
  {"large_frame_and_recursion", "stack-overflow", {"the kernel itself 4096"}},
  {"barrier_inside_if", "note", {"branch around this __syncthreads()"}},
  {"managed_counter_not_set", "note", {"never to have been set"}},
  {"test_then_set", "global-race", {"in one step", "atomicCAS"}},
  {"lock_never_released", "deadlock", {"a lock that no running thread releases", "!ticket"}},
  {"holder_waits", "deadlock", {"Others wait too", "!ticket"}},
};
// clang-format on

void check_explanation(const std::string& source, const Mistake& mistake) {
  const Outcome outcome = simulate(source + "-90", mistake.scenario, kWithNvccFiles);
  CAPTURE(mistake.scenario, outcome.report["findings"].dump(2), outcome.report["notes"].dump(2));
  const bool is_note = mistake.kind == "note";
  CHECK(outcome.report[is_note ? "findings" : "notes"].empty());
  const json& told = outcome.report[is_note ? "notes" : "findings"];
  CHECK(told.size() == 1);
  if (told.empty()) return;
  CHECK(told[0].value("kind", "note") == mistake.kind);
  CHECK_THAT(told[0]["file"], EndsWith(source + ".cu"));
  CHECK(std::set{told[0]["line"].get<int>()} == lines_marked(source, mistake.scenario));
  const std::string words = told[0].value("message", "") + " " + told[0].value("cure", "");
  for (const std::string& phrase : mistake.phrases) {
    if (phrase.starts_with('!')) {
      CHECK_THAT(words, !ContainsSubstring(phrase.substr(1)));
    } else {
      CHECK_THAT(words, ContainsSubstring(phrase));
    }
  }
}

}  // namespace

TEST_CASE("A mistake in host code is explained at its line") {
  for (const Mistake& mistake : kHostMistakes) check_explanation("host_mistakes", mistake);
}

TEST_CASE("A mistake in a kernel is explained at its line") {
  for (const Mistake& mistake : kKernelMistakes) check_explanation("kernel_mistakes", mistake);
}

TEST_CASE("Without nvcc's files, a variable that was never set is cited where it is read") {
  const json findings = simulate("kernel_mistakes-90", "sum_never_set").report["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["line"] == *lines_marked("kernel_mistakes", "sum_never_set").begin() + 1);
}

TEST_CASE("Programs that only resemble those mistakes get no finding and no note") {
  const std::string program = GENERATE("host_mistakes-90", "kernel_mistakes-90");
  const std::vector<std::string> scenarios = correct_scenarios(program);
  REQUIRE(scenarios.size() >= 4);
  for (const std::string& scenario : scenarios) {
    const Outcome outcome = simulate(program, scenario, kWithNvccFiles);
    CAPTURE(scenario);
    CHECK(outcome.output == "cudaSuccess\n");
    CHECK(outcome.report["findings"] == json::array());
    CHECK(outcome.report["notes"] == json::array());
  }
}

TEST_CASE("A program that stops at an error has no finding, and the report keeps the reason") {
  const json report = simulate("host_mistakes-90", "abort_after_looking").report;
  CHECK(report["findings"] == json::array());
  CHECK_THAT(report["last_failure"]["message"], ContainsSubstring("2048 threads"));
}

TEST_CASE("What a kernel prints is lost if the host never waits") {
  CHECK(simulate("host_mistakes-90", "output_never_awaited").output.empty());
}

TEST_CASE("A race with the host names the host's line too") {
  const std::string scenario = "managed_memory_read_too_soon";
  const json findings = simulate("host_mistakes-90", scenario).report["findings"];
  REQUIRE(findings.size() == 1);
  const int line = *lines_marked("host_mistakes", scenario).begin();
  CHECK_THAT(findings[0]["message"],
             ContainsSubstring("the host read at host_mistakes.cu:" + std::to_string(line)));
}
