#include "sim/memory/clock.hpp"

namespace sim {
namespace {

constexpr u32 kFanOut = 4;
constexpr u32 kLevels = 5;

u64 key_of(Clock::Level level, u32 id) { return u64{id} * kLevels + static_cast<u64>(level); }
u32 digit(u64 key, u32 depth) { return key >> (2 * depth) & (kFanOut - 1); }

}  // namespace

/// A trie on the key's digits, lowest first. Nodes never change once built.
struct Clock::Node {
  u64 key = 0;
  Time time = 0;  ///< Zero marks a branch.
  std::array<Link, kFanOut> children;

  bool is_leaf() const { return time != 0; }
};

Time Clock::time_of(Level level, u32 id) const {
  const u64 key = key_of(level, id);
  const Node* node = root_.get();
  for (u32 depth = 0; node && !node->is_leaf(); ++depth) {
    node = node->children[digit(key, depth)].get();
  }
  return node && node->key == key ? node->time : 0;
}

void Clock::raise(Level level, u32 id, Time time) {
  if (time <= time_of(level, id)) return;
  root_ = joined(root_, std::make_shared<Node>(Node{key_of(level, id), time, {}}), 0);
}

Clock::Link Clock::joined(const Link& one, const Link& other, u32 depth) {
  if (!one) return other;
  if (!other || one == other) return one;
  if (one->is_leaf() && other->is_leaf() && one->key == other->key) {
    return one->time > other->time ? one : other;
  }
  const Link none;
  const auto child = [&](const Link* link, u32 index) -> const Link& {
    const Node& node = **link;
    if (!node.is_leaf()) return node.children[index];
    return digit(node.key, depth) == index ? *link : none;
  };
  Node branch;
  for (u32 index = 0; index < kFanOut; ++index) {
    branch.children[index] = joined(child(&one, index), child(&other, index), depth + 1);
  }
  // Reusing an equal node is what lets later joins stop early.
  if (branch.children == other->children) return other;
  if (branch.children == one->children) return one;
  return std::make_shared<Node>(std::move(branch));
}

}  // namespace sim
