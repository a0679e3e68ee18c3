#include "sim/machine/timeline.hpp"

#include <limits>
#include <utility>

#include "ptx/text.hpp"

namespace sim {

using Level = Clock::Level;

Time Timeline::tick() {
  if (now_ == std::numeric_limits<Time>::max()) unsupported("more than 2^32 synchronisations");
  return ++now_;
}

bool Timeline::open_host_grid(const Clock& known) {
  std::erase_if(not_awaited_, [&](const auto& grid) {
    return known.time_of(Level::Grid, grid.first) >= grid.second;
  });
  // Streams that never wait for each other would use up all names. Forgetting only hides races.
  const bool crowded = blocks_.size() > kMaxBlocks / 4 || not_awaited_.size() > 1024;
  if (open_grids_++ != 0 || (!not_awaited_.empty() && !crowded)) return false;
  era_start_ = tick();
  not_awaited_.clear();
  grids_.clear();
  blocks_.clear();
  if (!agents_.empty()) agents_ = {};
  next_agent_ = 0;
  notes.clear();
  return true;
}

void Timeline::close_host_grid(u32 grid, const Clock& known) {
  --open_grids_;
  not_awaited_.emplace_back(grid, known.time_of(Level::Grid, grid));
}

u32 Timeline::add_grid(const std::string& kernel, Dim3 grid, Dim3 block) {
  grids_.push_back({kernel, grid, block});
  return static_cast<u32>(grids_.size() - 1);
}

u32 Timeline::add_block(u32 grid, u64 index, u32 rank) {
  if (blocks_.size() == kMaxBlocks) {
    unsupported("more than ", kMaxBlocks, " blocks in grids that may run at the same time");
  }
  blocks_.push_back({index, grid, rank});
  return static_cast<u32>(blocks_.size() - 1);
}

ThreadId Timeline::add_agent(ThreadId starter, AgentKind kind) {
  if (next_agent_ % kMaxBlockThreads == 0 || grid_of(next_agent_) != grid_of(starter)) {
    next_agent_ = add_block(grid_of(starter), 0) * kMaxBlockThreads;
  }
  agents_[next_agent_] = {starter, kind};
  return std::exchange(next_agent_, next_agent_ + kWarpSize);
}

bool Timeline::is_wgmma(ThreadId agent) const {
  const auto found = agents_.find(agent);
  return found != agents_.end() && found->second.kind == AgentKind::Wgmma;
}

bool Timeline::covers(const Clock& clock, const AccessRecord& record) const {
  return !clock.empty() && (record.time < clock.time_of(Level::Block, block_of(record.thread)) ||
                            record.time < clock.time_of(Level::Warp, warp_of(record.thread)) ||
                            record.time < clock.time_of(Level::Thread, record.thread) ||
                            record.time < clock.time_of(Level::Grid, grid_of(record.thread)));
}

Witness Timeline::witness(ThreadId thread, SiteId site) const {
  if (const auto agent = agents_.find(thread); agent != agents_.end())
    thread = agent->second.starter;
  const BlockEntry& block = blocks_[block_of(thread)];
  const GridEntry& grid = grids_[block.grid];
  return {site, grid.kernel, grid.grid.position_of(block.index),
          grid.block.position_of(thread % kMaxBlockThreads)};
}

}  // namespace sim
