#pragma once

#include <driver_types.h>

#include <any>
#include <functional>
#include <map>
#include <memory>

#include "sim/machine/scheduler.hpp"

namespace sim {

/// What a stream or a graph can hold: a kernel, an action, or nothing at all.
struct Work {
  Launch launch = {};
  const void* function = nullptr;  ///< The kernel, as the program names it.
  std::function<void()> action = {};
  std::optional<CopyRecord> copy = {};
  bool is_fill = false;
  std::optional<Actor> library_call = {};
  std::vector<std::pair<u64, u64>> transferred = {};  ///< Addresses and sizes, of a copy or fill.
};

using LaunchAttributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

struct GraphAllocation;
struct Condition;

struct Graph {
  /// What a node does, as opposed to where it stands.
  struct Step {
    cudaGraphNodeType type() const;

    Work work = {};
    std::optional<cudaGraphNodeType> special = {};    ///< If it is not `work` that tells the type.
    std::vector<std::shared_ptr<Graph>> bodies = {};  ///< A child graph, or a condition's branches.
    cudaEvent_t event = nullptr;
    std::shared_ptr<GraphAllocation> allocation = {};
    std::shared_ptr<Condition> condition = {};
    std::any parameters = {};  ///< As the program gave them, for when it asks.
  };

  struct Node {
    Step step;
    std::vector<u32> after = {};
    u64 capture = 0;  ///< The one that added it, if any.
    cudaGraphNode_t handle = nullptr;
    cudaGraphNode_t original = nullptr;  ///< In a clone.
    bool is_enabled = true;
    LaunchAttributes attributes = {};
    std::vector<void*> shown_arguments = {};  ///< For cudaGraphKernelNodeGetParams.
  };

  /// Gives the node a new handle, and returns its index.
  u32 add(Node node);
  void remove(u32 index);
  /// Null if the node is not in this graph.
  Node* find(cudaGraphNode_t handle);
  /// Throws ApiError in that case.
  u32 index_of(cudaGraphNode_t handle);
  std::vector<u32> indices_of(const cudaGraphNode_t* handles, std::size_t count);

  /// Visits the nodes of the bodies too.
  template <class Visit>
  void for_each_node(const Visit& visit) {
    for (Node& node : nodes) {
      visit(node);
      for (const auto& body : node.step.bodies) body->for_each_node(visit);
    }
  }
  bool has(std::initializer_list<cudaGraphNodeType> types);
  /// Whether it has nodes that cannot exist twice: allocations, frees and conditions.
  bool is_unique();

  /// A copy with bodies of its own, whose nodes keep their handles.
  Graph snapshot() const;
  /// The same with new handles. Throws ApiError if the graph is unique.
  Graph clone() const;

  /// Each node comes after those it waits for. Nodes in a cycle are left out.
  std::vector<u32> order() const;
  /// Whether each node that a capture has added is among `last`, or comes before one that is.
  bool all_lead_to(const std::vector<u32>& last, u64 capture) const;

  std::vector<Node> nodes;
  std::vector<std::shared_ptr<Condition>> conditions = {};  ///< Whose handles were made for it.
  u32 open_captures = 0;
  std::weak_ptr<void> instances = {};  ///< Expired unless its latest executable graph exists.

  // Of an executable graph.
  std::shared_ptr<void> instance = {};
  unsigned long long flags = 0;
  TaskPtr last_launch = nullptr;
};

}  // namespace sim
