#include "sim/observers/short_pass.hpp"

#include <algorithm>
#include <cmath>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr double kLatePlace = 7.0 / 8;
// The reading grid is a sample too. Only if its blocks cover so much is its last one sure to meet
// the results of a sampled block.
constexpr double kLongWay = 1.0 / 16;
// Nobody may need the result of the very last block.
constexpr u32 kFewestLateBlocks = 4;
// This bounds the cost of a store that writes whole tiles.
constexpr u32 kMostResultsOfBlock = 256;

}  // namespace

void ShortPass::block_started(Block& block) { latest_kernel_ = block.grid.launch.kernel; }

void ShortPass::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !device_.ration) return;
  const Block& block = request.warp.block;
  const bool is_plain_store = request.instruction.memory.only_writes();
  if (device_.ration->follows_sample(block.grid.task.serial)) {
    if (!is_plain_store) note_read(request);
  } else if (request.region->buffer && request.region->buffer->is_read_only) {
    have_read_input_.insert(block.id);
  } else if (is_plain_store && block.grid.is_sampled() && have_read_input_.contains(block.id)) {
    note_store(request);
  }
}

void ShortPass::note_store(const Request& request) {
  const Block& block = request.warp.block;
  const double place =
      static_cast<double>(block.index) / static_cast<double>(block.grid.launch.grid.volume());
  Store& store = stores_[request.warp.current];
  u32& results = store.results_by_block[block.id];
  if (results == 0 && place >= kLatePlace) ++store.late_blocks;
  if (results >= kMostResultsOfBlock) return;
  results += std::popcount(request.lanes);
  for (const int lane : Lanes{request.lanes})
    sources_[request.addresses[lane]] = {request.warp.current, place};
}

void ShortPass::note_read(const Request& request) {
  const Block& block = request.warp.block;
  for (const int lane : Lanes{request.lanes}) {
    // One load may take in the results of several blocks.
    for (u32 byte = 0; byte < request.instruction.memory.bytes; byte += sizeof(u32)) {
      const u64 address = request.addresses[lane] + byte;
      const auto found = sources_.find(address);
      if (found == sources_.end()) continue;
      const auto [store, place] = found->second;
      Pass& pass = passes_[{block.grid.launch.kernel, store}];
      Walk& walk = pass.walks.try_emplace(block.id, Walk{address, place}).first->second;
      walk.goes_up |= address > walk.first_address && place > walk.first_place;
      pass.goes_far |= std::abs(place - walk.first_place) >= kLongWay;
      // An index that has turned negative reaches the end of the row before, and not of its own.
      const bool has_fallen_back = walk.goes_up && address < walk.first_address;
      pass.gets_to_end |= place >= kLatePlace && !has_fallen_back;
    }
  }
}

bool ShortPass::was_seen() const {
  return std::ranges::any_of(passes_, [&](const auto& each) {
    const auto [kernel, store] = each.first;
    const Pass& pass = each.second;
    return kernel != latest_kernel_ && pass.goes_far && !pass.gets_to_end &&
           stores_.at(store).late_blocks >= kFewestLateBlocks;
  });
}

}  // namespace sim
