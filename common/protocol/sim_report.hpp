#pragma once

// What the simulator reports, read from its JSON. docs/simulator.md defines each count.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// A request is one instruction of one warp. It costs sectors in global memory, and wavefronts
// (passes over the banks) in shared memory.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t cost = 0;
  std::uint64_t ideal_cost = 0;  // if the same bytes lay side by side
};

// One count over another, or 0 if there is nothing to divide by.
inline double ratio(std::uint64_t a, std::uint64_t b) {
  return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
}

// One request, lane by lane.
struct WarpRequest {
  bool is_shared = false;  // or else global
  bool is_store = false;
  std::uint64_t cost = 0;
  std::uint64_t bytes = 0;           // for one lane
  std::uint64_t lanes_together = 0;  // how many neighbouring lanes can be served at once
  std::vector<std::optional<std::uint64_t>> addresses{};  // none for an idle lane
};

struct Counts {
  std::uint64_t instructions = 0;  // of whole warps
  std::uint64_t active_lanes = 0;  // summed over those instructions
  Traffic global_loads;
  Traffic global_stores;
  Traffic shared_loads;
  Traffic shared_stores;
  std::uint64_t constant_loads = 0;  // requests
  std::uint64_t global_atomics = 0;  // one for each lane
  std::uint64_t shared_atomics = 0;
  std::uint64_t local_bytes = 0;
  std::uint64_t page_faults = 0;              // pages of managed memory that a kernel had to fetch
  std::uint64_t barriers = 0;                 // arrivals of warps
  std::uint64_t float_operations = 0;         // FP32, a multiply-add counting as two
  std::uint64_t packed_operations = 0;        // dp4a, half2 and the like, one for each lane
  std::uint64_t matrix_multiply_adds = 0;     // by tensor cores
  std::uint64_t texture_fetches = 0;          // one for each lane
  std::uint64_t async_copy_bytes = 0;         // by cp.async
  std::uint64_t bulk_copy_bytes = 0;          // by cp.async.bulk
  std::uint64_t tensor_copy_bytes = 0;        // those of them that went through a tensor map
  std::uint64_t overlapped_shared_loads = 0;  // requests made while the block awaited a copy
  std::uint64_t remote_shared_accesses = 0;   // to another block, one for each lane

  Counts& operator+=(const Counts& other);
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

  std::vector<std::string> findings;     // each ready to be shown, with its place and its cure
  std::vector<std::string> notes;        // likewise: what is harmless, but worth knowing
  std::vector<std::string> unsupported;  // likewise: what the simulator could not execute
  std::vector<Line> lines;               // in the order of the source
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
