#pragma once

#include <driver_types.h>

#include <functional>
#include <memory>

#include "sim/machine/model.hpp"

namespace sim {

/// What a stream or a graph can hold: a kernel, an action, or nothing at all.
struct Work {
  Launch launch = {};
  const void* function = nullptr;  ///< The kernel, as the program names it.
  std::function<void()> action = {};
  std::optional<CopyRecord> copy = {};
  bool is_fill = false;
  bool is_library_call = false;
  std::vector<std::pair<u64, u64>> transferred = {};  ///< Addresses and sizes, of a copy or fill.
};

struct Graph {
  struct Node {
    cudaGraphNodeType type() const;

    Work work;
    std::vector<u32> after = {};
    std::shared_ptr<const Graph> child = {};
    cudaGraphNode_t handle = nullptr;
    std::vector<void*> shown_arguments = {};  ///< For cudaGraphKernelNodeGetParams.
  };

  /// Gives the node a new handle, and returns its index.
  u32 add(Node node);
  /// Null if the node is not in this graph.
  Node* find(cudaGraphNode_t handle);
  /// Throws ApiError in that case.
  u32 index_of(cudaGraphNode_t handle);

  /// Each node comes after those it waits for. Nodes in a cycle are left out.
  std::vector<u32> order() const;
  bool all_lead_to(const std::vector<u32>& last) const;

  std::vector<Node> nodes;
};

}  // namespace sim
