#pragma once

// What the simulator reports, read from its JSON. docs/simulator.md defines each count.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/counters.hpp"

namespace kernelcraft {

// One request, lane by lane.
struct WarpRequest {
  bool is_shared = false;  // or else global
  bool is_store = false;
  std::uint64_t cost = 0;
  std::uint64_t bytes = 0;           // for one lane
  std::uint64_t lanes_together = 0;  // how many neighbouring lanes can be served at once
  std::vector<std::optional<std::uint64_t>> addresses{};  // none for an idle lane
};

// How much the order of a kernel's threads can matter: they use what atomics return, or also wait.
enum class Communication { none, atomics, handshakes };

struct SimReport {
  struct Line {
    std::string place;  // "reduce.cu:12"
    Counts counts;
    std::vector<WarpRequest> costliest{};  // one for each kind of access that the line makes
  };
  struct Launch {
    std::uint64_t blocks = 0;
    std::uint64_t threads_per_block = 0;
    std::string kernel{};
    std::uint64_t cluster_blocks = 1;
    std::uint64_t shared_bytes = 0;  // static and dynamic
    std::uint64_t registers = 0;     // 0 if the code came as PTX alone
    std::uint64_t stack_bytes = 0;
    std::uint64_t stream = 0;
    bool from_device = false;
    bool from_graph = false;
    Communication communication = Communication::none;
  };
  struct Copy {
    std::string direction;
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    bool can_overlap = false;  // asynchronous, and the host's side is pinned
    bool is_duplex = false;    // need not wait for an earlier such copy that goes the other way
  };

  std::vector<std::string> findings;        // each ready to be shown, with its place and its cure
  std::vector<std::string> notes;           // likewise: what is harmless, but worth knowing
  std::vector<std::string> unsupported;     // likewise: what the simulator could not execute
  std::optional<std::string> last_failure;  // likewise: the latest CUDA call that failed
  std::vector<Line> lines;                  // in the order of the source
  std::vector<Launch> launches;
  std::vector<Copy> copies;
  std::uint64_t graph_launches = 0;
  std::uint64_t module_loads = 0;  // by cuModuleLoadData and its kin
  bool was_timed = false;          // the program asked for the time between two events

  Counts total() const;
  Communication communication() const;  // the most of any launch
};

Counts total_of(const std::vector<SimReport::Line>& lines);

SimReport parse_sim_report(std::string_view json_text);

}  // namespace kernelcraft
