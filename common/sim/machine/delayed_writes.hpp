// A GPU may let a thread's strong writes to different words land in any order, unless a fence
// stands between them. Atomics never race, so only doing that shows a fence missing between two.
#pragma once

#include <unordered_set>
#include <vector>

#include "sim/program/kernel.hpp"

namespace sim {

class Block;
class Request;
struct Device;

/// The writes of one grid that nothing has made land yet.
class DelayedWrites {
 public:
  DelayedWrites(Device& device, bool is_on) : device_(device), is_on_(is_on) {}

  /// Takes over an atomic store, or an atomic whose result is unused, if it may land later.
  bool hold(const Request& request);

  /// Call before any access to global memory: a block sees its own writes.
  void land_before(const Request& request) {
    if (!writes_.empty()) land_own(request);
  }
  /// For a fence or a release. The threads of a block are not told apart.
  void land_those_of(const Block& block);
  /// For a thread that waits. It may be waiting for a flag, which is the last thing written.
  void land_newest();
  void land_all();

 private:
  struct Write {
    u8* bytes;
    u64 address, value;
    const Instruction* instruction;
    u32 block;
  };

  void land_own(const Request& request);
  template <class Predicate>
  void land_if(Predicate is_due);

  Device& device_;
  const bool is_on_;
  std::vector<Write> writes_;
  std::unordered_set<u64> keys_;  ///< Of the blocks and places that may have a write here.
};

}  // namespace sim
