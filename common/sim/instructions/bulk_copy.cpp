// cp.async.bulk and cp.reduce.async.bulk, with or without a tensor map; st.async and red.async.
#include "sim/decode/lanewise.hpp"
#include "sim/instructions/async.hpp"
#include "sim/instructions/families.hpp"
#include "sim/instructions/tensor_box.hpp"
#include "sim/machine/cluster.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

/// The instruction's parts are its plain addresses in order, of which the last may be an
/// mbarrier's. Its inputs are the map and the coordinates, or else the size; and then the mask of a
/// multicast.
struct BulkForm {
  Space to, from;
  u32 rank = 0;  ///< Zero without a tensor map.
  bool multicasts = false;
  std::optional<Update> update = {};
};

u64 part_address(const Warp& warp, const Instruction& part, int lane) {
  return addresses_of(warp, part)[lane];
}

/// One thread's copy.
class Copy {
 public:
  Copy(Warp& warp, const Instruction& self, int lane)
      : warp_(warp), self_(self), lane_(lane), form_(*std::any_cast<BulkForm>(&self.detail)) {
    if (form_.rank != 0) box_.emplace(warp, lane, form_.rank, form_.to == Space::Global);
    bytes_ = box_ ? box_->bytes() : static_cast<u32>(warp.row(self.in[0])[lane]);
    if (bytes_ % kBulkUnit != 0) {
      warp.fail(FindingKind::Misaligned, lane,
                text("A bulk copy of ", bytes_, " bytes is not a multiple of 16."));
    }
    if (bytes_ > warp.block.shared.size) {
      warp.fail(FindingKind::OutOfBounds, lane,
                text("A bulk copy of ", bytes_,
                     " bytes is larger than all of the block's shared memory."),
                box_ ? "A box's bytes are its sides times the size of the map's data type. Check "
                       "both against the tile."
                     : "The size of a bulk copy is in bytes. Check it against the tile.");
    }
    if (form_.update) reduction_ = {*form_.update, box_ ? box_->element() : self.type};
    if (reduction_) require_updatable(reduction_->update, reduction_->type);
  }

  void run() {
    form_.to == Space::Global ? store() : load();
    Counters& counters = warp_.counters(self_);
    counters.bulk_copy_bytes += bytes_;
    if (box_) counters.tensor_copy_bytes += bytes_;
    if (form_.from == Space::Global) count_contiguous(counters.global_loads, bytes_);
    if (form_.to == Space::Global) count_contiguous(counters.global_stores, bytes_);
  }

 private:
  u64 address(std::size_t part) const { return part_address(warp_, self_.parts[part], lane_); }

  void store() {
    BulkStores& stores = warp_.bulk_stores;
    for (ThreadId* agent : {&stores.reader, &stores.writer}) {
      if (*agent == kNoAgent) *agent = warp_.device.timeline.add_agent(warp_.first_thread + lane_);
    }
    BulkTransfer transfer(warp_, lane_, bytes_);
    transfer.read(
        box_ ? box_->in_shared(address(0)) : Footprint::linear(Space::Shared, address(1), bytes_),
        stores.reader);
    transfer.write(box_ ? box_->in_global() : Footprint::linear(Space::Global, address(0), bytes_),
                   stores.writer, reduction_);
  }

  void load() {
    const u64 destination = address(0), barrier = address(self_.parts.size() - 1);
    if (!form_.multicasts) return load_into(destination, barrier);
    for (const int rank : Lanes{static_cast<u16>(warp_.row(self_.in.back())[lane_])}) {
      const bool is_own = static_cast<u32>(rank) == warp_.block.rank;
      const auto there = [&](u64 here) {
        return is_own ? here & Window::kOffsetMask : ClusterAddress::of(rank, here);
      };
      load_into(there(destination), there(barrier));
    }
  }

  void load_into(u64 destination, u64 barrier) {
    const ThreadId agent = agent_of_mbarrier(warp_, lane_, barrier);
    BulkTransfer transfer(warp_, lane_, bytes_, box_ ? box_->filler() : 0);
    transfer.read(box_ ? box_->in_global() : Footprint::linear(form_.from, address(1), bytes_),
                  agent);
    transfer.write(
        box_ ? box_->in_shared(destination) : Footprint::linear(Space::Shared, destination, bytes_),
        agent, reduction_);
    complete_bytes(warp_, lane_, barrier, bytes_);
  }

  Warp& warp_;
  const Instruction& self_;
  int lane_;
  const BulkForm& form_;
  std::optional<TensorBox> box_;
  std::optional<Reduction> reduction_;
  u64 bytes_ = 0;
};

void copy_in_bulk(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (const Slot input : self.in) require_defined(warp, input, lanes, "is used as an address");
  for (const int lane : Lanes{lanes}) Copy(warp, self, lane).run();
}

void commit_bulk_group(Warp& warp, const Instruction&, LaneMask lanes) {
  const Time now = warp.device.timeline.tick();
  for (const int lane : Lanes{lanes}) warp.bulk_stores.commits[lane].push_back(now);
}

/// With .read (variant 1), only the source may be used again.
void wait_for_bulk_groups(Warp& warp, const Instruction& self, LaneMask lanes) {
  BulkStores& stores = warp.bulk_stores;
  if (stores.reader == kNoAgent) return;
  for (const int lane : Lanes{lanes}) {
    const std::vector<Time>& commits = stores.commits[lane];
    const u64 left = static_cast<u32>(warp.row(self.in[0])[lane]);
    if (commits.size() <= left) continue;
    const Time committed = commits[commits.size() - 1 - left];
    warp.await_agent(lane_bit(lane), stores.reader, committed);
    if (self.variant == 0) warp.await_agent(lane_bit(lane), stores.writer, committed);
  }
}

void bind_side(Decoder& d, const BulkForm& form, Space space) {
  if (form.rank == 0 || space != Space::Global) return d.address_of_part(space, kBulkUnit, 0);
  if (d.object_and_coordinates(kB32) != form.rank)
    unsupported("its coordinates do not match its dimensions");
}

/// The variant is the Update of a reduction, plus one.
void store_async(Warp& warp, const Instruction& self, LaneMask lanes) {
  const u32 bytes = self.parts[0].memory.bytes;
  std::optional<Reduction> reduction;
  if (self.variant != 0) reduction = {static_cast<Update>(self.variant - 1), self.type};
  for (const int lane : Lanes{lanes}) {
    const u64 barrier = part_address(warp, self.parts[1], lane);
    BulkTransfer transfer(warp, lane, bytes);
    for (std::size_t element = 0; element < self.in.size(); ++element) {
      std::memcpy(&transfer.data[element * self.type.bytes], &warp.row(self.in[element])[lane],
                  self.type.bytes);
    }
    const Footprint to{.space = Space::Shared,
                       .remnants = {{part_address(warp, self.parts[0], lane), 0}},
                       .remnant_bytes = bytes};
    transfer.write(to, agent_of_mbarrier(warp, lane, barrier), reduction);
    complete_bytes(warp, lane, barrier, bytes);
  }
  warp.counters(self).remote_shared_accesses += std::popcount(lanes);
}

}  // namespace

void decode_bulk_copy(Decoder& d) {
  Instruction& instruction = d.instruction;
  if (d.take("prefetch")) return decode_without_effect(d);
  if (d.take("commit_group")) {
    instruction.run = commit_bulk_group;
    return;
  }
  if (d.take("wait_group")) {
    instruction.variant = d.take("read");
    d.input(kB32);
    instruction.run = wait_for_bulk_groups;
    return;
  }
  BulkForm form{d.take_space(), d.take_space()};
  if (d.take("tensor")) form.rank = 1 + d.take_one({"1d", "2d", "3d", "4d", "5d"});
  d.take("tile");
  if (d.take("reduce")) form.update = take_update(d);
  if (form.update && form.rank == 0) d.take_type();
  form.multicasts = d.take("multicast::cluster");
  const bool has_hint = d.take("L2::cache_hint");
  d.take_one({form.to == Space::Global ? "bulk_group" : "mbarrier::complete_tx::bytes"});

  bind_side(d, form, form.to);
  bind_side(d, form, form.from);
  if (form.rank == 0) d.input(kB32);
  if (form.to != Space::Global) d.address_of_part(Space::Shared, kMbarrierBytes, 0);
  if (form.multicasts) d.input(kB32);
  if (has_hint) d.take_operand();
  instruction.detail = form;
  instruction.run = copy_in_bulk;
}

void decode_async_store(Decoder& d, bool reduces) {
  Instruction& instruction = d.instruction;
  d.take_one({"mbarrier::complete_tx::bytes"});
  d.take_any({"weak", "relaxed"});
  d.take("cluster");
  if (d.take_space() != Space::Shared) unsupported("this form is not implemented");
  if (reduces) instruction.variant = static_cast<u32>(take_update(d)) + 1;
  const auto vector = d.take_any({"v2", "v4"});
  const u32 elements = vector ? 2U << *vector : 1;
  const Type type = d.take_type();
  d.address_of_part(Space::Shared, type.bytes * elements, 0);
  if (d.inputs(type) != elements) unsupported("its registers do not match its type");
  d.address_of_part(Space::Shared, kMbarrierBytes, 0);
  instruction.run = store_async;
}

}  // namespace sim
