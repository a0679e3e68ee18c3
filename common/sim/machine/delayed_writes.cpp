#include "sim/machine/delayed_writes.hpp"

#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

constexpr std::size_t kMostHeld = 1024;
constexpr u64 kPlaceBytes = 32;  // The widest access, so that overlapping ones share a place.

u64 word_key_of(u32 block, u64 address) { return mix(mix(1, block), address / kPlaceBytes); }

}  // namespace

bool DelayedWrites::hold(const Request& request) {
  if (!is_on_) return false;
  const Instruction& self = request.instruction;
  const u16 flags = self.memory.flags;
  const bool has_no_result = (flags & kResultUnused) || !(flags & kAtomicUpdate);
  if (!(flags & kStrong) || (flags & (kInLibrary | kVolatile)) || !has_no_result ||
      self.in.size() != 1 || self.memory.acquires || request.space != Space::Global ||
      request.region->host_can_access()) {
    return false;
  }
  if (writes_.size() >= kMostHeld) land_all();
  const u32 block = request.warp.block.serial;
  for (const int lane : Lanes{request.lanes}) {
    writes_.push_back({request.bytes(lane), request.addresses[lane],
                       request.warp.row(self.in[0])[lane] & low_bits(8 * self.memory.bytes), &self,
                       block});
    keys_.insert(word_key_of(block, request.addresses[lane]));
    std::memset(request.state(lane), kDefined, self.memory.bytes);
  }
  return true;
}

template <class Predicate>
void DelayedWrites::land_if(Predicate is_due) {
  std::erase_if(writes_, [&](const Write& write) {
    if (!is_due(write)) return false;
    const Instruction& self = *write.instruction;
    u64 old = 0, value = write.value;
    std::memcpy(&old, write.bytes, self.memory.bytes);
    if (self.memory.flags & kAtomicUpdate) {
      value = apply_update(static_cast<Update>(self.variant), self.type, Space::Global, old, value);
    }
    std::memcpy(write.bytes, &value, self.memory.bytes);
    ++device_.changes;
    return true;
  });
  if (writes_.empty()) keys_.clear();
}

void DelayedWrites::land_own(const Request& request) {
  const u32 block = request.warp.block.serial;
  for (const int lane : Lanes{request.lanes}) {
    const u64 address = request.addresses[lane];
    if (!keys_.contains(word_key_of(block, address))) continue;
    land_if([&](const Write& write) {
      return write.block == block && write.address < address + request.instruction.memory.bytes &&
             address < write.address + write.instruction->memory.bytes;
    });
  }
}

void DelayedWrites::land_those_of(const Block& block) {
  if (!writes_.empty()) land_if([&](const Write& write) { return write.block == block.serial; });
}

void DelayedWrites::land_newest() {
  if (writes_.empty()) return;
  const u64 address = writes_.back().address;
  land_if([&](const Write& write) { return write.address == address; });
}

void DelayedWrites::land_all() {
  land_if([](const Write&) { return true; });
}

}  // namespace sim
