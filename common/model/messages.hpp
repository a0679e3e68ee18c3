#pragma once

// What the runner and a test process tell each other. Both come from one build, so this is not a
// stored format.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/capability.hpp"
#include "model/check.hpp"
#include "model/observation.hpp"

namespace kernelcraft {

// The variable that names the file holding a test process's plan.
inline constexpr const char* kPlanVariable = "KERNELCRAFT_PLAN";

// What a test process prints before each call of the answer, if its plan says so.
inline constexpr std::string_view kCallMark =
    "\x1e"
    "call"
    "\x1f";

enum class Purpose {
  check,            // every check
  bench,            // the speed check alone, with every contender's output verified
  profile,          // one call on the timed problem, for a profiler
  profile_counted,  // the same on the problem that the simulator counts
  sanitize,         // the small correctness cases on bare buffers, for compute-sanitizer
  debug,            // one case under a debugger, which may run it again and again
  referee,          // the same cases without the answer, on the outputs that it left as exhibits
  estimate,         // one call on the timed problem, of which the simulator runs a sample
};

// What the references gain over the baseline on one GPU.
struct ReferenceSpeedups {
  double plain = 0;
  double fastest = 0;
};

// By the name of the GPU.
using CalibratedSpeedups = std::map<std::string, ReferenceSpeedups>;

struct Plan {
  Purpose purpose = Purpose::check;
  Backend backend = Backend::gpu;
  std::string token;  // marks the events that the harness sent
  std::uint64_t seed = 0;
  Capability capability;           // that the exercise needs
  bool has_newer_feature = false;  // it is the answer that needs it
  bool all_sizes = false;          // the simulator runs the large problems too

  std::string exercise_folder;

  // Paths of modules.
  std::string answer;
  std::string baseline;
  std::vector<std::string> references;  // the plain one first; none in a copy without solutions
  std::string peer;                     // may be empty

  std::optional<double> min_speedup;
  CalibratedSpeedups calibration;
  int repeats = 1;
  bool observes = false;  // an Observation is wanted
  std::string only_case;  // if it is not empty, the other test cases are left out
  std::string only_size;  // likewise the other problems of that case, by their shapes
  bool marks_calls = false;
  std::string exhibits;           // a folder for the answer's outputs, if a referee is to see them
  std::optional<GpuRates> rates;  // of the GPU for which a time is estimated
  std::uint64_t estimate_steps = 0;
};

struct Event {
  enum class Type {
    chosen,     // `text` is the whole name of the one case
    planned,    // `checks` will be run on the device named by `text`
    no_gpu,     // none can be used, as `text` explains
    calling,    // the answer is being called on the shape in `text`
    returned,   // it has returned, and the device is idle
    faulted,    // that call has shown a fault
    finished,   // `checks` holds the verdict of the next of them
    observed,   // `observation` holds what all of them showed
    estimated,  // `estimate` holds the time of the answer, and the test ends
    leaked,     // the answer has used up the memory, as `text` explains, and the test ends
    broken,     // the machine or the course is at fault, as `text` explains
  };
  Type type = Type::broken;
  std::string text{};
  std::vector<Check> checks{};
  Observation observation{};
  bool stands_alone = false;  // the call can be made without the others of its case
  std::optional<TimeEstimate> estimate{};
};

std::string encode(const Plan& plan);
Plan decode_plan(std::string_view text);

// One line, without its newline.
std::string encode(const Event& event, const std::string& token);

// Nothing for a line that is not an event with this token.
std::optional<Event> decode_event(std::string_view line, const std::string& token);

}  // namespace kernelcraft
