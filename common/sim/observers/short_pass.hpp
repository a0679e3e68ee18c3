// Notices a kernel after a sample that works its way through the partial results of many blocks,
// and never gets to those of the last ones.
//
// That is what a scan of the tiles' counts does if its index is too narrow, or its loop too short.
// Where each block stores a column of a table, such a pass still gets to the last row, so
// PartialResults does not see it.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "sim/machine/observer.hpp"

namespace sim {

class ShortPass : public Observer {
 public:
  explicit ShortPass(Device& device) : device_(device) {}

  void block_started(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Among the kernels other than the latest.
  bool was_seen() const;

 private:
  /// Of a partial result. A place is where its block stands in the grid, from 0 to 1.
  struct Source {
    const Instruction* store;
    double place;
  };
  struct Store {
    std::unordered_map<u64, u32> results_by_block;  ///< By id.
    u32 late_blocks = 0;
  };
  /// Of one block, from the first result that it read.
  struct Walk {
    u64 first_address;
    double first_place;
    bool goes_up = false;  ///< To later blocks' results, at higher addresses.
  };
  /// What one kernel has read of the results of one store.
  struct Pass {
    std::unordered_map<u64, Walk> walks;  ///< By the block's id.
    bool goes_far = false;
    bool gets_to_end = false;
  };

  void note_store(const Request& request);
  void note_read(const Request& request);

  Device& device_;
  const Kernel* latest_kernel_ = nullptr;
  std::unordered_set<u64> have_read_input_;  ///< Blocks, by id.
  std::unordered_map<u64, Source> sources_;  ///< By address.
  std::unordered_map<const Instruction*, Store> stores_;
  std::map<std::pair<const Kernel*, const Instruction*>, Pass> passes_;
};

}  // namespace sim
