// %tid, %ctaid, %clock and the like.
#include "sim/decode/special_registers.hpp"
#include <unordered_map>
#include "ptx/rows.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

// Time here only has to advance, and fast enough for loops that wait on it to end soon.
constexpr u64 kTicksPerReading = 1000;
constexpr u64 kScratchOffset = 64;  // Where cooperative groups keep theirs, in the reserved part.

u32 along(Dim3 value, u32 axis) { return axis == 0 ? value.x : axis == 1 ? value.y : value.z; }
const Launch& launch_of(const Warp& warp) { return warp.block.grid.launch; }

u64 workspace_of(const Warp& warp) {
  const Region* workspace = warp.block.grid.workspace;
  return workspace ? workspace->base : 0;
}

/// `Function` gives the value for a warp, a lane and an axis.
template <class Function>
Handler per_lane(Function) {
  return [](Warp& warp, const Instruction& self, LaneMask lanes) {
    Row& out = warp.result(self.out[0]);
    for (const int lane : Lanes{lanes}) out[lane] = Function{}(warp, lane, self.variant);
  };
}

template <class Function>
Handler uniform(Function) {
  return [](Warp& warp, const Instruction& self, LaneMask lanes) {
    fill_lanes(warp.result(self.out[0]), lanes, Function{}(warp, self.variant));
  };
}

template <u64 kValue>
Handler fixed() {
  return uniform([](Warp&, u32) { return kValue; });
}

void read_thread_index(Warp& warp, const Instruction& self, LaneMask lanes) {
  copy_lanes(warp.result(self.out[0]), lanes, warp.thread_indices[self.variant]);
}

void read_is_explicit_cluster(Warp& warp, const Instruction& self, LaneMask lanes) {
  const Launch& launch = launch_of(warp);
  const bool is_explicit = launch.requested_cluster || launch.kernel->required_cluster;
  warp.frame->set_predicate(self.out[0], lanes, is_explicit ? kAllLanes : 0);
}

std::unordered_map<std::string_view, Handler> make_readers() {
  const Handler clock = uniform([](Warp& warp, u32) {
    warp.device.require_exact_run();
    return warp.device.clock += kTicksPerReading;
  });
  return {
      {"%tid", read_thread_index},
      {"%ntid", uniform([](Warp& warp, u32 axis) { return along(launch_of(warp).block, axis); })},
      {"%ctaid", uniform([](Warp& warp, u32 axis) { return along(warp.block.position, axis); })},
      {"%nctaid", uniform([](Warp& warp, u32 axis) { return along(launch_of(warp).grid, axis); })},
      {"%laneid", per_lane([](Warp&, int lane, u32) { return lane; })},
      {"%lanemask_eq", per_lane([](Warp&, int lane, u32) { return lane_bit(lane); })},
      {"%lanemask_lt", per_lane([](Warp&, int lane, u32) { return low_bits(lane); })},
      {"%lanemask_le", per_lane([](Warp&, int lane, u32) { return low_bits(lane + 1); })},
      {"%lanemask_gt", per_lane([](Warp&, int lane, u32) { return ~low_bits(lane + 1); })},
      {"%lanemask_ge", per_lane([](Warp&, int lane, u32) { return ~low_bits(lane); })},
      {"%warpid", uniform([](Warp& warp, u32) { return warp.index; })},
      {"%nwarpid", uniform([](Warp& warp, u32) {
         return warp.device.model.threads_per_multiprocessor / kWarpSize;
       })},
      {"%smid", uniform([](Warp& warp, u32) {
         return warp.block.index % warp.device.model.multiprocessors;
       })},
      {"%nsmid", uniform([](Warp& warp, u32) { return warp.device.model.multiprocessors; })},
      {"%gridid", uniform([](Warp& warp, u32) { return warp.block.grid.id + 1; })},
      {"%clock", clock},
      {"%clock64", clock},
      {"%globaltimer", clock},
      {"%globaltimer_lo", clock},
      {"%dynamic_smem_size",
       uniform([](Warp& warp, u32) { return launch_of(warp).dynamic_shared_bytes; })},
      {"%total_smem_size", uniform([](Warp& warp, u32) {
         return launch_of(warp).kernel->static_shared_bytes + launch_of(warp).dynamic_shared_bytes;
       })},
      {"%reserved_smem_offset_1", fixed<kScratchOffset>()},
      {"%envreg1", uniform([](Warp& warp, u32) { return workspace_of(warp) >> 32; })},
      {"%envreg2", uniform([](Warp& warp, u32) { return workspace_of(warp); })},
      {"%clusterid",
       uniform([](Warp& warp, u32 axis) { return along(warp.block.cluster.position, axis); })},
      {"%nclusterid",
       uniform([](Warp& warp, u32 axis) { return along(warp.block.grid.clusters, axis); })},
      {"%cluster_ctaid", uniform([](Warp& warp, u32 axis) {
         return along(launch_of(warp).cluster().position_of(warp.block.rank), axis);
       })},
      {"%cluster_nctaid",
       uniform([](Warp& warp, u32 axis) { return along(launch_of(warp).cluster(), axis); })},
      {"%cluster_ctarank", uniform([](Warp& warp, u32) { return warp.block.rank; })},
      {"%cluster_nctarank",
       uniform([](Warp& warp, u32) { return launch_of(warp).cluster().volume(); })},
      {"%is_explicit_cluster", read_is_explicit_cluster},
  };
}

}  // namespace

std::optional<SpecialRegister> special_register(std::string_view name, std::string_view component) {
  static const auto& readers = *new auto(make_readers());
  const auto found = readers.find(name);
  const std::size_t axis = std::string_view("xyz").find(component);
  if (found == readers.end() || axis == std::string_view::npos) return std::nullopt;
  return SpecialRegister{found->second, static_cast<u32>(axis),
                         name == "%ntid" || name == "%ctaid" || name == "%nctaid"};
}

}  // namespace sim
