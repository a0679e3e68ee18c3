// Notices an output that is cleared after a kernel has added to it, and before anyone has read it.
//
// That is what a host does if it cuts the problem into chunks, and clears the total for each one.
// A sample cannot tell from the total, which is wrong anyway.
#pragma once

#include <unordered_set>

#include "sim/machine/observer.hpp"
#include "sim/machine/request.hpp"

namespace sim {

class WipedResults : public Observer {
 public:
  void accessed(const Request& request, const Effect&) override {
    if (request.space != Space::Global || !request.region->buffer) return;
    if (request.instruction.memory.flags & kAtomicUpdate) {
      updated_.insert(request.region);
    } else if (!request.region->buffer->is_read_only && !request.instruction.memory.only_writes()) {
      read_.insert(request.region);
    }
  }

  void transferring(const Transfer& transfer) override {
    const Region* region = &transfer.region;
    if (!transfer.writes) read_.insert(region);
    were_seen_ |= updated_.contains(region) && !read_.contains(region) &&
                  transfer.bytes == region->buffer->bytes;
  }

  bool were_seen() const { return were_seen_; }

 private:
  std::unordered_set<const Region*> updated_, read_;
  bool were_seen_ = false;
};

}  // namespace sim
