#include "sim/observers/stream_checker.hpp"

#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {

void StreamChecker::begin(const Task& start) {
  start_ = start.serial;
  nodes_[start_].follows_caller = true;
  is_in_call_ = true;
  host_follows_caller_ = false;
}

void StreamChecker::end(const Task* end) {
  end ? mark_preceding(end->serial) : nodes_.clear();
  is_in_call_ = false;
}

void StreamChecker::queued(const Task& task, const std::vector<TaskPtr>& after) {
  if (!is_in_call_) return;
  Node node{.after = {}, .follows_caller = host_follows_caller_};
  for (const TaskPtr& earlier : after) {
    const auto found = earlier ? nodes_.find(earlier->serial) : nodes_.end();
    if (found == nodes_.end()) continue;
    node.after.push_back(found->first);
    node.follows_caller |= found->second.follows_caller;
  }
  node.comes_first = !host_follows_caller_ && !node.after.empty() && node.after.front() == start_;
  nodes_[task.serial] = std::move(node);
}

void StreamChecker::host_waited_for(const Task& task) {
  const auto found = nodes_.find(task.serial);
  if (!is_in_call_ || found == nodes_.end()) return;
  host_follows_caller_ |= found->second.follows_caller;
  mark_preceding(task.serial);
}

void StreamChecker::block_ended(Block& block) {
  const Task& task = block.grid.task;
  if (!task.launch.may_start_early) return;
  const auto found = nodes_.find(task.serial);
  if (found == nodes_.end()) return;
  Node& node = found->second;
  node.overlaps_caller = node.comes_first;
  node.awaits_caller |= block.has_awaited_primary;
}

void StreamChecker::mark_preceding(u64 serial) {
  for (std::vector<u64> pending{serial}; !pending.empty();) {
    Node& node = nodes_[pending.back()];
    pending.pop_back();
    if (std::exchange(node.precedes_caller, true)) continue;
    pending.insert(pending.end(), node.after.begin(), node.after.end());
  }
}

StreamChecker::Node* StreamChecker::unused_node(const Task& task, const Region& region) {
  if (!region.buffer) return nullptr;
  const auto found = nodes_.find(task.root_serial);
  return found == nodes_.end() || found->second.use ? nullptr : &found->second;
}

void StreamChecker::accessed(const Request& request, const Effect&) {
  Node* node = unused_node(request.warp.block.grid.task, *request.region);
  if (!node) return;
  const bool writes = (request.instruction.memory.flags & kWrites) != 0;
  node->use = {request.warp.witness(request.thread_lane(first_lane(request.lanes))),
               text("This kernel ", writes ? "writes " : "reads ", request.region->describe())};
}

void StreamChecker::transferring(const Transfer& transfer) {
  Node* node = unused_node(transfer.task, transfer.region);
  if (!node) return;
  node->use = {{transfer.task.actor.site, ""},
               text(transfer.task.actor.name, " ", transfer.writes ? "writes " : "reads ",
                    transfer.region.describe())};
}

void StreamChecker::conclude() {
  for (const auto& [serial, node] : std::exchange(nodes_, {})) {
    if (node.use && node.overlaps_caller && !node.awaits_caller) {
      device_.report.add({FindingKind::WrongStream,
                          text(node.use->what,
                               ". Its programmatic dependent launch lets it start before the "
                               "caller's last kernel has ended, and it never waits for that."),
                          node.use->where,
                          {},
                          "Call cudaGridDependencySynchronize() before this access."});
    }
    if (!node.use || (node.follows_caller && node.precedes_caller)) continue;
    device_.report.add(
        {FindingKind::WrongStream,
         text(node.use->what, ", but not in the stream that the function was given. ",
              node.follows_caller
                  ? "That stream does not wait for it, so the caller's next work may overtake it."
                  : "So it may run before the work that the caller has queued there."),
         node.use->where});
  }
}

}  // namespace sim
