#include "sim/runtime/graph.hpp"

#include <algorithm>

#include "sim/runtime/api_error.hpp"

namespace sim {

cudaGraphNodeType Graph::Node::type() const {
  if (work.launch.kernel || work.is_library_call) return cudaGraphNodeTypeKernel;
  if (work.copy) return cudaGraphNodeTypeMemcpy;
  if (work.is_fill) return cudaGraphNodeTypeMemset;
  if (work.action) return cudaGraphNodeTypeHost;
  return child ? cudaGraphNodeTypeGraph : cudaGraphNodeTypeEmpty;
}

u32 Graph::add(Node node) {
  static u64 last_handle = 0;
  node.handle = reinterpret_cast<cudaGraphNode_t>(last_handle += 16);
  nodes.push_back(std::move(node));
  return static_cast<u32>(nodes.size() - 1);
}

Graph::Node* Graph::find(cudaGraphNode_t handle) {
  const auto found = std::ranges::lower_bound(nodes, handle, {}, &Node::handle);
  return found != nodes.end() && found->handle == handle ? &*found : nullptr;
}

u32 Graph::index_of(cudaGraphNode_t handle) {
  const Node* node = find(handle);
  require(node != nullptr);
  return static_cast<u32>(node - nodes.data());
}

std::vector<u32> Graph::order() const {
  std::vector<u32> result;
  std::vector<std::size_t> blockers(nodes.size());
  std::vector<std::vector<u32>> followers(nodes.size());
  for (u32 node = 0; node < nodes.size(); ++node) {
    blockers[node] = nodes[node].after.size();
    for (const u32 earlier : nodes[node].after) followers[earlier].push_back(node);
    if (blockers[node] == 0) result.push_back(node);
  }
  for (std::size_t next = 0; next < result.size(); ++next) {
    for (const u32 follower : followers[result[next]]) {
      if (--blockers[follower] == 0) result.push_back(follower);
    }
  }
  return result;
}

bool Graph::all_lead_to(const std::vector<u32>& last) const {
  std::vector<bool> leads(nodes.size());
  for (std::vector<u32> pending = last; !pending.empty();) {
    const u32 node = pending.back();
    pending.pop_back();
    if (!leads[node])
      pending.insert(pending.end(), nodes[node].after.begin(), nodes[node].after.end());
    leads[node] = true;
  }
  return std::find(leads.begin(), leads.end(), false) == leads.end();
}

}  // namespace sim
