// Finds a grid that is too small for its own kernel, without running the grids of a call.
//
// Most kernels compare their index with the size of the problem. If a block just beyond the grid
// would pass that check as the blocks inside do, and one far beyond would not, the kernel itself
// says that work is left. That is a mistake unless other blocks do this work, by looping or in
// another launch. Then the blocks at the ends of this kernel's grids, or the first block of another
// kernel, make the same accesses.
//
// It also finds two numbers that wrap around: that of a late block, and an offset from a table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sim/control.h"
#include "sim/machine/observer.hpp"
#include "sim/machine/scheduler.hpp"

namespace sim {

class GridSurvey : public Observer, public Sampler {
 public:
  explicit GridSurvey(Device& device) : device_(device) {}

  bool takes_over(Task& task) override;
  void accessed(const Request& request, const Effect& effect) override;
  void looping(const Warp&, int) override { end_block_if_too_long(); }
  void transferring(const Transfer& transfer) override;

  /// It means something only once the call has ended.
  kernelcraft_sim_flaw flaw() const;

 private:
  struct Access {
    auto operator<=>(const Access&) const = default;

    u64 address;
    bool writes;
  };
  using OfInstruction = std::vector<Access>;  ///< One for each lane, each time.
  /// What one block does in global memory.
  using Accesses = std::map<const Instruction*, OfInstruction>;

  struct Suspect {
    kernelcraft_sim_flaw flaw;
    const Kernel* kernel;
    std::vector<OfInstruction> left_work;  ///< By instruction. One that no block does is enough.
  };

  /// Empty if the block does not finish by itself, or not soon.
  std::optional<Accesses> try_block(Grid& grid, Dim3 position);
  void end_block_if_too_long() const;
  bool note_work_of(Grid& grid, Dim3 position);
  void look_for_repeat(Grid& grid, const Accesses& of_first);
  void look_for_wrapping_offset(Grid& grid, const Accesses& of_first);
  void survey_axis(Grid& grid, u32 Dim3::* axis, char name);

  Device& device_;
  Accesses of_block_;
  u64 last_step_of_block_ = 0;
  std::set<Access> of_first_blocks_;
  std::map<const Kernel*, std::set<Access>> of_outer_blocks_;
  std::vector<Suspect> suspects_;
  kernelcraft_sim_flaw wrapping_{};
};

}  // namespace sim
