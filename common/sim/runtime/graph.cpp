#include "sim/runtime/graph.hpp"

#include <algorithm>
#include <utility>

#include "sim/runtime/api_error.hpp"

namespace sim {

namespace {

cudaGraphNode_t new_node_handle() {
  static u64 last_handle = 0;
  return reinterpret_cast<cudaGraphNode_t>(last_handle += 16);
}

}  // namespace

cudaGraphNodeType Graph::Step::type() const {
  if (special) return *special;
  if (work.launch.kernel || work.library_call) return cudaGraphNodeTypeKernel;
  if (work.copy) return cudaGraphNodeTypeMemcpy;
  if (work.is_fill) return cudaGraphNodeTypeMemset;
  return work.action ? cudaGraphNodeTypeHost : cudaGraphNodeTypeEmpty;
}

u32 Graph::add(Node node) {
  node.handle = new_node_handle();
  nodes.push_back(std::move(node));
  return static_cast<u32>(nodes.size() - 1);
}

void Graph::remove(u32 index) {
  nodes.erase(nodes.begin() + index);
  for (Node& node : nodes) {
    std::erase(node.after, index);
    for (u32& earlier : node.after) earlier -= earlier > index;
  }
}

Graph::Node* Graph::find(cudaGraphNode_t handle) {
  const auto found = std::ranges::lower_bound(nodes, handle, {}, &Node::handle);
  return found != nodes.end() && found->handle == handle ? &*found : nullptr;
}

u32 Graph::index_of(cudaGraphNode_t handle) {
  const Node* node = find(handle);
  require(node != nullptr, cudaErrorInvalidValue, "A node does not belong to this graph.");
  return static_cast<u32>(node - nodes.data());
}

std::vector<u32> Graph::indices_of(const cudaGraphNode_t* handles, std::size_t count) {
  require(handles || count == 0);
  std::vector<u32> indices(count);
  for (std::size_t each = 0; each < count; ++each) indices[each] = index_of(handles[each]);
  return indices;
}

bool Graph::has(std::initializer_list<cudaGraphNodeType> types) {
  bool found = false;
  for_each_node(
      [&](const Node& node) { found |= std::ranges::count(types, node.step.type()) > 0; });
  return found;
}

bool Graph::is_unique() {
  bool found = false;
  for_each_node([&](const Node& node) { found |= node.step.allocation || node.step.condition; });
  return found;
}

Graph Graph::snapshot() const {
  Graph copy{nodes};
  for (Node& node : copy.nodes) {
    for (auto& body : node.step.bodies) body = std::make_shared<Graph>(body->snapshot());
  }
  return copy;
}

Graph Graph::clone() const {
  Graph copy = snapshot();
  require(!copy.is_unique(), cudaErrorNotSupported,
          "A graph that allocates, frees or has a condition cannot be cloned or made a child.");
  copy.for_each_node(
      [](Node& node) { node.original = std::exchange(node.handle, new_node_handle()); });
  return copy;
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

bool Graph::all_lead_to(const std::vector<u32>& last, u64 capture) const {
  std::vector<bool> leads(nodes.size());
  for (std::vector<u32> pending = last; !pending.empty();) {
    const u32 node = pending.back();
    pending.pop_back();
    if (!leads[node])
      pending.insert(pending.end(), nodes[node].after.begin(), nodes[node].after.end());
    leads[node] = true;
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!leads[node] && nodes[node].capture == capture) return false;
  }
  return true;
}

}  // namespace sim
