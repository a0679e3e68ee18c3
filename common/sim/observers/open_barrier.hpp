// Lets a cooperative grid's last block, which runs alone, through each grid-wide barrier.
#pragma once

#include "sim/machine/observer.hpp"

namespace sim {

/// Whether it is an access of such a block to the barrier's own memory.
bool is_at_open_barrier(const Request& request);

class OpenBarrier : public Observer {
 public:
  void accessed(const Request& request, const Effect& effect) override;

 private:
  u32 phase_ = 0;
};

}  // namespace sim
