#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

#include "simulated.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using nlohmann::json;

namespace {

struct Bug {
  std::string program, scenario, kind;
  std::string error;   ///< What the host gets when it waits.
  std::string phrase;  ///< A part of the message.
};

const std::string kNone = "cudaSuccess", kAddress = "cudaErrorIllegalAddress",
                  kTimeout = "cudaErrorLaunchTimeout", kInstruction = "cudaErrorIllegalInstruction",
                  kMisaligned = "cudaErrorMisalignedAddress";

// clang-format off
const std::vector<Bug> kBugs = {
  {"bad_memory", "past_the_end", "out-of-bounds", kAddress, "has only 400 bytes"},
  {"bad_memory", "before_the_start", "out-of-bounds", kAddress, "4 bytes before"},
  {"bad_memory", "null_pointer", "out-of-bounds", kAddress, "null pointer"},
  {"bad_memory", "freed", "use-after-free", kAddress, "freed"},
  {"bad_memory", "host_pointer", "host-pointer-on-device", kAddress, "host memory"},
  {"bad_memory", "misaligned", "misaligned", kMisaligned, "multiple of 16"},
  {"bad_memory", "into_next_shared_array", "out-of-bounds", kAddress, "'first'"},
  {"bad_memory", "too_little_dynamic_shared", "out-of-bounds", kAddress, "only 64 bytes"},
  {"bad_memory", "past_local_array", "out-of-bounds", kAddress, "local arrays"},
  {"bad_memory", "double_free", "invalid-free", "cudaErrorLaunchFailure", "freed already"},
  {"bad_memory", "unwritten_global", "uninitialized-read", kNone, "never written"},
  {"bad_memory", "undefined_after_copy", "uninitialized-read", kNone, "never written"},
  {"bad_memory", "unwritten_counter", "uninitialized-read", kNone, "atomically"},
  {"bad_memory", "unwritten_shared", "uninitialized-read", kNone, "shared memory"},
  {"bad_memory", "unwritten_condition", "uninitialized-read", kNone, "branch"},
  {"bad_memory", "failed_assertion", "assertion", "cudaErrorAssert", "> 0"},
  {"bad_memory", "runaway_recursion", "stack-overflow", kAddress, "nested"},
  {"bad_sync", "missing_barrier", "shared-race", kNone, "'tile'"},
  {"bad_sync", "missing_second_barrier", "shared-race", kNone, "'tile'"},
  {"bad_sync", "assumes_lockstep", "shared-race", kNone, "'tile'"},
  {"bad_sync", "syncwarp_too_narrow", "shared-race", kNone, "'tile'"},
  {"bad_sync", "read_during_atomics", "shared-race", kNone, "atomically"},
  {"bad_sync", "lost_update", "global-race", kNone, "of block"},
  {"bad_sync", "lost_volatile_update", "global-race", kNone, "of block"},
  {"bad_sync", "two_streams", "global-race", kNone, "another grid"},
  {"bad_sync", "upload_in_other_stream", "global-race", kNone, "another stream"},
  {"bad_sync", "download_in_other_stream", "global-race", kNone, "another stream"},
  {"bad_sync", "cleared_by_first_block", "global-race", kNone, "atomically"},
  {"bad_sync", "scope_too_narrow", "global-race", kNone, "atomically"},
  {"bad_sync", "flag_without_fence", "global-race", kNone, "wrote"},
  {"bad_sync", "fence_too_narrow", "global-race", kNone, "wrote"},
  {"bad_sync", "byte_within_word", "global-race", kNone, "wrote"},
  {"bad_sync", "claim_that_counts", "global-race", kNone, "of block"},
  {"bad_sync", "claim_that_tallies", "global-race", kNone, "of block"},
  {"bad_sync", "claim_with_own_value", "global-race", kNone, "of block"},
  {"bad_sync", "test_that_changes", "global-race", kNone, "of block"},
  {"bad_sync", "skipped_barrier", "divergent-barrier", kNone, "Only 16"},
  {"bad_sync", "different_barriers", "divergent-barrier", kNone, "different barrier"},
  {"bad_sync", "caller_not_in_mask", "bad-warp-mask", kInstruction, "Lane 16"},
  {"bad_sync", "source_not_in_mask", "bad-warp-mask", kNone, "does not take part"},
  {"bad_sync", "mask_names_absent_lanes", "bad-warp-mask", kInstruction, "0xffffffff"},
  {"bad_sync", "flag_never_set", "deadlock", kTimeout, "no running thread"},
  {"bad_sync", "too_many_blocks_to_meet", "deadlock", kTimeout, "cannot start"},
  {"bad_sync", "repeating_loop", "endless-loop", kTimeout, "never ends"},
  {"bad_sync", "counting_loop", "endless-loop", kTimeout, "does not seem to end"},
  {"ordering-90", "writer_has_no_fence", "global-race", kNone, "wrote"},
  {"ordering-90", "other_lane_fences", "global-race", kNone, "wrote"},
  {"ordering-90", "other_lane_has_exited", "global-race", kNone, "wrote"},
  {"ordering-90", "fence_of_block", "global-race", kNone, "wrote"},
  {"ordering-90", "fence_of_cluster", "global-race", kNone, "wrote"},
  {"ordering-90", "plain_read_without_fence", "global-race", kNone, "wrote"},
  {"ordering-90", "acquire_of_block", "global-race", kNone, "wrote"},
  {"ordering-90", "other_lane_acquires", "global-race", kNone, "wrote"},
  {"ordering-90", "second_fence_missing", "global-race", kNone, "wrote"},
  {"ordering-90", "ticket_of_block", "global-race", kNone, "atomically"},
  {"ordering-90", "lock_never_acquired", "global-race", kNone, "wrote"},
  {"ordering-90", "lock_never_released", "global-race", kNone, "wrote"},
  {"ordering-90", "write_after_unlock", "global-race", kNone, "of block"},
  {"ordering-90", "volatile_beside_atomic", "global-race", kNone, "atomically"},
  {"ordering-90", "slot_read_before_add", "global-race", kNone, "atomically"},
  {"ordering-90", "swap_not_retried", "global-race", kNone, "atomically"},
  {"ordering-90", "filter_that_counts", "global-race", kNone, "atomically"},
  {"ordering-90", "corner_of_tile", "shared-race", kNone, "'tile'"},
  {"ordering-90", "early_without_wait", "global-race", kNone, "another grid"},
  {"ordering-90", "wait_in_other_thread", "global-race", kNone, "another grid"},
  {"ordering-90", "read_before_wait", "global-race", kNone, "another grid"},
  {"ordering-90", "early_overwrite", "global-race", kNone, "another grid"},
  {"ordering-90", "read_of_kernel_before_last", "global-race", kNone, "another grid"},
  {"ordering-90", "captured_without_wait", "global-race", kNone, "another grid"},
  {"ordering-90", "atomic_load_and_store", "assertion", "cudaErrorAssert", "== gridDim.x"},
  {"ordering-90", "no_fence_between_atomics", "assertion", "cudaErrorAssert", "== gridDim.x"},
  {"host_races", "read_before_kernel", "host-race", kNone, "the host read"},
  {"host_races", "waits_for_one_stream", "host-race", kNone, "the host read"},
  {"host_races", "write_after_launch", "host-race", kNone, "the host wrote"},
  {"nested", "early_read", "global-race", kNone, "another grid"},
  {"nested", "no_barrier", "global-race", kNone, "another grid"},
  {"nested", "siblings", "global-race", kNone, "another grid"},
  {"nested", "shared_argument", "out-of-bounds", kAddress, "outside this grid"},
  {"nested", "too_many_pending", "failed-device-launch", kNone, "PendingCountExceeded"},
  {"groups", "grid_sync_in_plain_launch", "trap", "cudaErrorLaunchFailure", "aborts"},
  {"groups", "relaxed_store", "global-race", kNone, "wrote"},
  {"groups", "scratch_reused_too_soon", "shared-race", kNone, "'scratch'"},
  {"groups-90", "read_before_copy_arrives", "shared-race", kNone, "'tiles'"},
  {"features-90", "half_a_warp", "bad-warp-mask", kInstruction, "only 16"},
  {"features-90", "tile_of_each_thread", "bad-warp-mask", kInstruction, "another pointer"},
  {"features-90", "odd_stride", "misaligned", kMisaligned, "stride of this matrix is 40 bytes"},
  {"features-90", "tile_past_the_end", "out-of-bounds", kAddress, "has only 480 bytes"},
  {"features-90", "unwritten_rows_are_used", "uninitialized-read", kNone, "reads shared memory"},
  {"features-90", "neighbour_not_started", "absent-block", kNone, "not have started"},
  {"features-90", "neighbour_exited", "absent-block", kNone, "may have exited"},
  {"features-90", "block_barrier_in_cluster", "shared-race", kNone, "of block"},
  {"features-90", "relaxed_arrival", "shared-race", kNone, "of block"},
  {"features-90", "rank_outside_cluster", "out-of-bounds", kAddress, "outside its cluster"},
  {"features-90", "cluster_scope_too_narrow", "global-race", kNone, "atomically"},
  {"features-90", "wait_without_arriving", "deadlock", kTimeout, "without having arrived"},
  {"features-90", "tile_read_too_soon", "shared-race", kNone, "waited for that copy"},
  {"features-90", "tile_refilled_too_soon", "shared-race", kNone, "'tile'"},
  {"features-90", "too_many_bytes_expected", "deadlock", kTimeout, "16 bytes fewer"},
  {"features-90", "store_without_fence", "missing-proxy-fence", kNone, "'result'"},
  {"features-90", "result_reused_too_soon", "shared-race", kNone, "waited for that copy"},
  {"features-90", "exit_during_store", "unfinished-copy", kNone, "reading"},
  {"features-90", "map_not_encoded", "bad-descriptor", kInstruction, "has not filled in"},
  {"features-90", "map_larger_than_tensor", "out-of-bounds", kAddress, "copy reads"},
  {"features-90", "box_misaligned", "misaligned", kMisaligned, "coordinate 1 "},
  {"features-90", "small_copy_read_too_soon", "shared-race", kNone, "waited for that copy"},
  {"features-90", "texture_destroyed", "bad-descriptor", kInstruction, "none with that handle"},
  {"features-90", "array_freed", "use-after-free", kAddress, "freed"},
  {"features-90", "array_not_filled", "uninitialized-read", kNone, "never written"},
  {"features-90", "surface_overrun", "out-of-bounds", kAddress, "16 bytes by 4"},
  {"wgmma-90a", "no_first_fence", "missing-wgmma-fence", kNone, "before its first"},
  {"wgmma-90a", "no_second_fence", "missing-wgmma-fence", kNone, "accumulators"},
  {"wgmma-90a", "not_committed", "unfinished-wgmma", kNone, "No wgmma.commit_group"},
  {"wgmma-90a", "wait_too_short", "unfinished-wgmma", kNone, "No wgmma.wait_group"},
  {"wgmma-90a", "scaled_too_soon", "unfinished-wgmma", kNone, "changes an accumulator"},
  {"wgmma-90a", "factor_reloaded", "unfinished-wgmma", kNone, "holds A"},
  {"wgmma-90a", "never_waited_for", "unfinished-wgmma", kNone, "ends while"},
  {"wgmma-90a", "no_proxy_fence", "missing-proxy-fence", kNone, "wgmma reads"},
  {"wgmma-90a", "no_barrier", "shared-race", kNone, "'tile'"},
  {"wgmma-90a", "tile_overwritten", "shared-race", kNone, "waited for that wgmma"},
  {"wgmma-90a", "stage_released_too_soon", "shared-race", kNone, "waited for that wgmma"},
  {"wgmma-90a", "stage_not_awaited", "shared-race", kNone, "'stages'"},
  {"wgmma-90a", "warp_exits", "bad-warp-mask", kInstruction, "have exited"},
  {"wgmma-90a", "warp_at_barrier", "bad-warp-mask", kInstruction, "thread (96"},
  {"wgmma-90a", "warp_in_a_loop", "bad-warp-mask", kInstruction, "warp 11 never leaves"},
  {"wgmma-90a", "three_warps", "bad-warp-mask", kInstruction, "only 96"},
  {"wgmma-90a", "stray_bit", "bad-descriptor", kInstruction, "bit 61"},
  {"wgmma-90a", "base_without_swizzle", "bad-descriptor", kInstruction, "no swizzle"},
  {"wgmma-90a", "descriptor_of_each_warp", "bad-descriptor", kInstruction, "first thread"},
  {"wgmma-90a", "stride_too_long", "out-of-bounds", kAddress, "wgmma reads"},
  {"wgmma-90a", "unwritten_row", "uninitialized-read", kNone, "reads shared memory"},
  {"wgmma-90a", "too_few_registers_given_up", "deadlock", kTimeout, "only 56 more"},
  {"wgmma-90a", "count_raised_by_dec", "bad-register-count", kInstruction, "each thread has 40"},
};
// clang-format on

std::set<int> cited_lines(const json& finding) {
  std::set<int> lines{finding["line"].get<int>()};
  if (finding.contains("other") && finding["other"]["line"] != 0)
    lines.insert(finding["other"]["line"].get<int>());
  return lines;
}

}  // namespace

TEST_CASE("Each bug is found at its lines, whatever the seed") {
  for (const Bug& bug : kBugs) {
    const std::string source = bug.program.substr(0, bug.program.find('-'));
    for (const std::string seed : {"0", "1", "2"}) {
      const Outcome outcome =
          simulate(bug.program, bug.scenario,
                   "KERNELCRAFT_SIM_MAX_STEPS=20000000 KERNELCRAFT_SIM_SEED=" + seed);
      const json& findings = outcome.report["findings"];
      CAPTURE(bug.scenario, seed, findings.dump(2));
      CHECK(outcome.output == bug.error + "\n");
      CHECK(findings.size() == 1);
      if (findings.empty()) continue;
      CHECK(findings[0]["kind"] == bug.kind);
      CHECK_THAT(findings[0]["message"], ContainsSubstring(bug.phrase));
      CHECK_THAT(findings[0]["file"], EndsWith(source + ".cu"));
      CHECK_THAT(findings[0]["cure"], EndsWith("."));
      CHECK(cited_lines(findings[0]) == lines_marked(source, bug.scenario));
    }
  }
}

TEST_CASE("Correct programs give right results and raise no alarm") {
  const std::string program =
      GENERATE("correct", "host_api", "nested", "groups", "groups-90", "host_races", "libraries-90",
               "ordering-90", "features-90", "wgmma-90a", "wgmma_forms-90");
  const std::vector<std::string> scenarios = correct_scenarios(program);
  REQUIRE(scenarios.size() >= 4);
  for (const std::string& scenario : scenarios) {
    for (const std::string seed : {"0", "1", "2"}) {
      const Outcome outcome = simulate(program, scenario, "KERNELCRAFT_SIM_SEED=" + seed);
      CAPTURE(program, scenario, seed, outcome.errors);
      CHECK_THAT(outcome.output, EndsWith("cudaSuccess\n"));
      CHECK(outcome.report["findings"] == json::array());
      CHECK(outcome.report["unsupported"] == json::array());
    }
  }
}

TEST_CASE("Locks, flags and libraries work under every schedule") {
  const std::string schedule =
      GENERATE("interleaved", "forward", "reverse", "overtaken", "stalled", "priorities");
  const auto run = [&](const std::string& program, const std::string& scenario) {
    const Outcome outcome = simulate(program, scenario, "KERNELCRAFT_SIM_SCHEDULE=" + schedule);
    CAPTURE(program, scenario, schedule, outcome.errors);
    CHECK_THAT(outcome.output, EndsWith("cudaSuccess\n"));
    CHECK(outcome.report["findings"] == json::array());
  };
  for (const std::string& scenario : correct_scenarios("ordering-90")) run("ordering-90", scenario);
  for (const char* scenario : {"grid_sync", "semaphore"}) run("groups-90", scenario);
  for (const char* scenario : {"cub_scan", "cub_select"}) run("libraries-90", scenario);
}

TEST_CASE("A block that waits for one before it hangs if the last starts first") {
  const json findings =
      simulate("correct", "decoupled_look_back", "KERNELCRAFT_SIM_SCHEDULE=reverse")
          .report["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == "deadlock");
  CHECK(findings[0]["schedule"] == "reverse");
}

TEST_CASE("The lanes of one atomic are served in either order") {
  const auto output_under = [](const std::string& schedule) {
    return simulate("correct", "places_from_one_atomic", "KERNELCRAFT_SIM_SCHEDULE=" + schedule)
        .output;
  };
  CHECK_THAT(output_under("forward"), ContainsSubstring("lane 0 drew 0\n"));
  CHECK_THAT(output_under("reverse"), ContainsSubstring("lane 0 drew 31\n"));
}

TEST_CASE("A load that only filters an atomic gets a note with its line") {
  const json notes = simulate("ordering-90", "filter_before_maximum").report["notes"];
  REQUIRE(notes.size() == 1);
  CHECK(std::set{notes[0]["line"].get<int>()} == lines_marked("ordering", "note"));
}

TEST_CASE("A finding names the element where nvcc's files tell the array's shape") {
  const json finding = simulate("ordering-90", "corner_of_tile", "KERNELCRAFT_SIM_NVCC_FILES=.")
                           .report["findings"][0];
  CHECK_THAT(finding["message"], ContainsSubstring("tile[44][36]"));
}

TEST_CASE("A pinned buffer that is refilled during its upload is a race") {
  const json findings = simulate("host_races", "refill_during_upload").report["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == "host-race");
}

TEST_CASE("A finding names the kernel, the block and the thread") {
  const json finding = simulate("bad_memory", "past_the_end").report["findings"][0];
  CHECK(finding["kernel"] == "fill");
  CHECK(finding["block"] == json{1, 0, 0});
  CHECK(finding["thread"] == json{36, 0, 0});
}

TEST_CASE("A device pointer on the host is explained before the crash") {
  const Outcome outcome = simulate("bad_memory", "device_pointer");
  CHECK(outcome.status == 128 + SIGSEGV);
  CHECK(outcome.report["findings"][0]["kind"] == "device-pointer-on-host");
}

TEST_CASE("Limits of the simulator are named, and are never findings") {
  const auto [scenario, phrase] = GENERATE(table<std::string, std::string>({
      {"unknown_instruction", "pmevent"},
      {"unknown_function", "cudaIpcGetMemHandle"},
      {"huge_allocation", "4 GiB"},
      {"huge_grid", "1073741824 blocks"},
  }));
  const Outcome outcome = simulate("bad_memory", scenario);
  CHECK(outcome.status == 0);
  CHECK(outcome.report["findings"].empty());
  REQUIRE(outcome.report["unsupported"].size() == 1);
  const json& limit = outcome.report["unsupported"][0];
  CHECK_THAT(limit["what"], ContainsSubstring(phrase));
  for (const int line : lines_marked("bad_memory", scenario)) CHECK(limit["line"] == line);
}

TEST_CASE("A form of wgmma that is left out is refused, not computed") {
  const Outcome outcome = simulate("wgmma_forms-90", "small_floats");
  REQUIRE(outcome.report["unsupported"].size() == 1);
  CHECK_THAT(outcome.report["unsupported"][0]["what"], ContainsSubstring("8-bit floats"));
}

TEST_CASE("An unknown instruction matters only if it is executed") {
  const Outcome outcome = simulate("bad_memory", "unknown_instruction_not_reached");
  CHECK(outcome.output == "cudaSuccess\n");
  CHECK(outcome.report["unsupported"].empty());
}
