#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "harness/fault.hpp"
#include "harness/implementation.hpp"
#include "model/messages.hpp"

namespace kernelcraft {

// What one test process knows: its plan, the answer, and what the checks have seen so far.
struct Session {
  Plan plan;
  std::unique_ptr<Implementation> answer;

  // Every call adds to these, and the checks that come last report them.
  std::size_t inspected_calls = 0;
  std::size_t verified_measured_calls = 0;
  Fault stray_write;
  Fault changed_input;
  Fault wrong_while_measured;
  Fault sim_findings;
  std::optional<std::string> sim_notes;  // on what is harmless, but worth knowing

  std::optional<std::string> sim_limit;  // what the simulator could not execute
  SimReport last_call;
  std::optional<Counts> counted;  // by the check that is running
  std::optional<double> excess;   // likewise; see Check

  struct Mismatch {
    std::string fault;
    WrongMap map;
  };
  std::optional<Mismatch> last_mismatch;  // of any comparison, whoever made the output
  Observation observed;
  bool observed_a_counted_call = false;

  bool device_lost = false;                // a kernel faulted, after which no CUDA call can succeed
  std::optional<Speed> speed;              // measured by the check that is running
  std::optional<std::string> why_skipped;  // by the check that is running
  bool ran_in_part = false;                // a problem of the check that is running
  bool is_too_slow_for_all_blocks = false;    // see Problem::steps_for_all_blocks
  std::optional<std::string> why_unfinished;  // the simulator did not get to the end of one
  bool is_in_large_case = false;
  bool is_in_trial = false;                   // answer_to() is running
  std::optional<std::string> lack_of_memory;  // that ended the case which is running
  bool answer_has_stream = false;  // the call that is being made was to a function that takes one
  std::uint64_t calls_made = 0;
  std::uint64_t keys_drawn = 0;

  // The next of the random numbers that the seed determines.
  std::uint64_t draw_key();

  void send(const Event& event) const;
};

Session& session();

}  // namespace kernelcraft
