// Notices a kernel after a sample that works its way through the partial results of many blocks,
// and never gets to those of the last ones.
//
// That is what a scan of the tiles' counts does if its index is too narrow, or its loop too short.
// The kernel after it reads them all the same, so nothing is left unread for PartialResults to see.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "sim/machine/observer.hpp"

namespace sim {

class ShortPass : public Observer {
 public:
  explicit ShortPass(Device& device) : device_(device) {}

  void block_ended(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Among the kernels whose last block has finished.
  bool was_seen() const;

 private:
  /// Of a partial result. A place is where its block stands in the grid, from 0 to 1.
  struct Source {
    const Instruction* store;
    double place;
  };
  struct Store {
    std::unordered_map<u32, u32> results_by_block;  ///< By serial number.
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
    std::unordered_map<u32, Walk> walks;  ///< By the block's serial number.
    bool goes_far = false;
    bool gets_to_end = false;
  };

  void note_store(const Request& request);
  void note_read(const Request& request);

  Device& device_;
  std::unordered_set<const Kernel*> with_last_block_ended_;
  std::unordered_set<u32> have_read_input_;  ///< Blocks, by serial number.
  std::unordered_map<u64, Source> sources_;  ///< By address.
  std::unordered_map<const Instruction*, Store> stores_;
  std::map<std::pair<const Kernel*, const Instruction*>, Pass> passes_;
};

}  // namespace sim
