// All that the debugger knows of the machine. Nothing here changes how a run goes on.
#pragma once

#include <memory>

#include "sim/program/origin.hpp"

namespace sim {
class Block;
class Observer;
class Request;
struct Device;
struct Frame;
}  // namespace sim

namespace sim::debug {

/// Valid until its block ends.
struct Thread {
  Warp* warp = nullptr;
  int lane = 0;

  explicit operator bool() const { return warp != nullptr; }
  bool operator==(const Thread&) const = default;
};

struct Coordinates {
  std::string_view kernel;
  u32 launch;  ///< Differs between the grids that run at one time.
  Dim3 grid_size, block_size, block, thread;
  u32 warp;
};

enum class Activity : u8 { Running, Ready, AtBarrier, AtWarpCall, AtClusterBarrier, Exited };

/// Where one call of a function has got to.
struct Activation {
  const Frame* frame;
  const Origin* origin;  ///< Null without -G.
  u32 instruction;
  u32 depth;
};

/// An instruction that is about to be executed.
struct Step {
  Warp& warp;
  Activation at;
  LaneMask path;       ///< The lanes that have come here.
  LaneMask returning;  ///< Those that leave the function with it.
};

Step step_of(Warp& warp, const Instruction& instruction, LaneMask path, LaneMask lanes);
std::shared_ptr<const Origin> shared_origin(const Activation& call);
Coordinates coordinates_of(Thread thread);
Activity activity_of(Thread thread);
/// Innermost first. Empty once the thread has exited.
std::vector<Activation> activations_of(Thread thread);
/// The number of the barrier that the thread waits at.
u32 barrier_of(Thread thread);
/// The user's line of the instruction that the warp is executing.
SiteId site_of(const Warp& warp);
Block& block_of(Thread thread);
u32 thread_count(const Block& block);
Thread thread_of(Block& block, u64 index);
/// The lanes of the warp that have not exited.
LaneMask live_lanes(const Warp& warp);
/// Whether this process is a copy that only tries a schedule out.
bool is_trying_a_schedule(const Device& device);

/// Attaches an observer to the program's device, and returns that.
Device& observe_device(Observer& observer, std::function<void(const Finding&)> on_finding);
/// Writes out what kernels have printed, and returns what the simulator has to tell.
std::string take_news(Device& device);

/// How far a byte can be trusted. The worst of a value's bytes counts for all.
enum class Quality : u8 { Defined, Undefined, OutOfBounds };

struct Contents {
  std::vector<u8> bytes;
  std::vector<Quality> quality;

  bool operator==(const Contents&) const = default;
};

std::optional<Contents> read_register(const Activation& call, int lane, std::string_view name);
/// The generic address of a variable of the PTX, if the thread's kernel has it.
std::optional<u64> address_of(Thread thread, const Activation& call, std::string_view symbol);
/// The generic address of what a function that is about to return has made its result.
std::optional<u64> address_of_result(Thread thread, const Activation& call);
/// Shared, Local, Parameter, or Global for all others.
Space space_of(u64 address);

/// The allocation, the test's buffer or the shared array that an address lies in.
struct Allocation {
  u64 start, bytes;
  std::string name;  ///< May be empty.
};

/// The memory of a device and of the blocks that are running on it, by generic address.
class Memory {
 public:
  Contents read(u64 address, u64 bytes) const;
  std::optional<Allocation> allocation_at(u64 address) const;
  /// The block whose shared or local memory this is, or null.
  Block* owner_of(u64 address) const;
  /// Whether a rerun of the program has the same memory there.
  bool is_repeatable(u64 address) const;

  struct Touch {
    Thread thread;
    u64 offset;  ///< From the start of the range.
    bool reads, writes;
  };
  /// The accesses of a request that fall into a range.
  std::vector<Touch> touches(const Request& request, u64 address, u64 bytes) const;

  /// Which bytes of their allocation the thread's instruction accesses, if its operand tells.
  std::optional<std::pair<u64, u64>> bytes_accessed_by(Thread thread) const;

  Device* device = nullptr;  ///< Null while the program is not running.
  std::vector<Block*> blocks;

 private:
  struct Window {
    Region* region;
    u64 offset;  ///< In the region.
    u64 bytes;   ///< That follow.
  };
  std::optional<Window> window_at(u64 address) const;
};

}  // namespace sim::debug
