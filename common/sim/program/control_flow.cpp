#include <algorithm>

#include "sim/program/analysis.hpp"

namespace sim {
namespace {

/// For each node, those that it leads to.
using FlowGraph = std::vector<std::vector<u32>>;

std::vector<u32> successors(const Routine& routine, u32 index) {
  const Instruction& instruction = routine.code[index];
  std::vector<u32> result = instruction.targets;
  if (falls_through(instruction)) result.push_back(index + 1);
  return result;
}

bool only_computes(const Instruction& instruction) {
  const bool accesses_memory = instruction.memory.bytes != 0 || !instruction.parts.empty();
  return instruction.reads_uniform || (instruction.flow == Flow::Next && !accesses_memory &&
                                       !instruction.collective && !instruction.out.empty());
}

/// The position of each node in reverse postorder from node 0; zero for those out of reach.
std::vector<u32> order_of(const FlowGraph& graph) {
  std::vector<u32> position(graph.size());
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<u32, std::size_t>> stack{{0, 0}};
  seen[0] = true;
  auto next_position = static_cast<u32>(graph.size());
  while (!stack.empty()) {
    auto& [node, edge] = stack.back();
    if (edge == graph[node].size()) {
      position[node] = next_position--;
      stack.pop_back();
    } else if (const u32 next = graph[node][edge++]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, 0);
    }
  }
  return position;
}

/// The same graph without its back edges. Each leads to the exits of its loop instead, so that in
/// any topological order the code after a loop follows all of the loop.
FlowGraph without_loops(const FlowGraph& graph) {
  const std::vector<u32> position = order_of(graph);
  FlowGraph forward(graph.size()), backward(graph.size()), latches(graph.size());
  for (u32 node = 0; node < graph.size(); ++node) {
    if (position[node] == 0) continue;
    for (const u32 next : graph[node]) {
      backward[next].push_back(node);
      if (position[next] > position[node]) {
        forward[node].push_back(next);
      } else {
        latches[next].push_back(node);
      }
    }
  }
  FlowGraph result = forward;
  for (u32 head = 0; head < graph.size(); ++head) {
    if (latches[head].empty()) continue;
    std::vector<bool> inside(graph.size());
    std::vector<u32> body{head}, pending = latches[head];
    inside[head] = true;
    while (!pending.empty()) {
      const u32 node = pending.back();
      pending.pop_back();
      if (inside[node] || position[node] < position[head]) continue;
      inside[node] = true;
      body.push_back(node);
      pending.insert(pending.end(), backward[node].begin(), backward[node].end());
    }
    for (const u32 node : body) {
      for (const u32 next : forward[node]) {
        if (inside[next]) continue;
        for (const u32 latch : latches[head]) result[latch].push_back(next);
      }
    }
  }
  return result;
}

}  // namespace

void rank_instructions(Routine& routine) {
  std::vector<Instruction>& code = routine.code;
  code[0].starts_block = true;
  for (u32 index = 0; index + 1 < code.size(); ++index) {
    for (const u32 target : code[index].targets) code[target].starts_block = true;
    if (code[index].flow != Flow::Next) code[index + 1].starts_block = true;
  }
  std::vector<u32> block_at(code.size()), last_of_block;
  for (u32 index = 0; index < code.size(); ++index) {
    if (code[index].starts_block) last_of_block.emplace_back();
    last_of_block.back() = index;
    block_at[index] = static_cast<u32>(last_of_block.size() - 1);
  }
  FlowGraph graph;
  for (const u32 last : last_of_block) {
    graph.push_back(successors(routine, last));
    for (u32& next : graph.back()) next = block_at[next];
  }
  const std::vector<u32> position = order_of(without_loops(graph));
  for (u32 index = 0; index < code.size(); ++index) code[index].rank = position[block_at[index]];
}

void mark_straight_instructions(Routine& routine) {
  for (std::size_t index = 0; index + 1 < routine.code.size(); ++index) {
    Instruction& instruction = routine.code[index];
    instruction.is_straight = instruction.guard == kNoSlot && instruction.flow == Flow::Next &&
                              !instruction.lets_others_run && !routine.code[index + 1].starts_block;
  }
}

bool calls_itself(const Routine& routine) {
  std::set<const Routine*> reached;
  for (std::vector<const Routine*> pending{&routine}; !pending.empty();) {
    const Routine* caller = pending.back();
    pending.pop_back();
    for (const Instruction& instruction : caller->code) {
      if (instruction.callee && reached.insert(instruction.callee).second)
        pending.push_back(instruction.callee);
    }
  }
  return reached.contains(&routine);
}

void mark_skipped_barriers(Routine& routine) {
  std::vector<Instruction>& code = routine.code;
  for (std::size_t index = 0; index < code.size(); ++index) {
    Instruction& branch = code[index];
    if (branch.flow != Flow::Branch || branch.guard == kNoSlot) continue;
    // Only the body of an `if` with no branches of its own.
    std::size_t next = index + 1;
    while (next < branch.targets[0] && code[next].flow == Flow::Next) ++next;
    const bool is_barrier =
        next < branch.targets[0] && code[next].opcode == "bar" && !code[next].collective;
    if (is_barrier && can_reach(routine, code[branch.targets[0]], code[next]))
      branch.skipped_barrier = &code[next];
  }
}

std::optional<std::vector<const Instruction*>> arithmetic_under(const Routine& routine,
                                                                u32 guarded) {
  const auto place_of = [&](u32 index) { return std::pair(routine.code[index].rank, index); };
  std::vector<const Instruction*> between;
  // The way that lags behind takes the next step, as diverged lanes do, until one way is left.
  std::set ways{place_of(guarded)};
  do {
    const auto place = ways.extract(ways.begin()).value();
    const Instruction& instruction = routine.code[place.second];
    if (instruction.flow != Flow::Branch && !only_computes(instruction)) return std::nullopt;
    between.push_back(&instruction);
    for (const u32 next : successors(routine, place.second)) {
      if (place_of(next) <= place) return std::nullopt;
      ways.insert(place_of(next));
    }
  } while (ways.size() > 1);
  return between;
}

bool can_reach(const Routine& routine, const Instruction& from, const Instruction& to) {
  std::vector<bool> seen(routine.code.size());
  std::vector<u32> pending{static_cast<u32>(&from - routine.code.data())};
  while (!pending.empty()) {
    const u32 index = pending.back();
    pending.pop_back();
    if (&routine.code[index] == &to) return true;
    if (seen[index]) continue;
    seen[index] = true;
    for (const u32 next : successors(routine, index)) pending.push_back(next);
  }
  return false;
}

}  // namespace sim
