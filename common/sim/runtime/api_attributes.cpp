// The attributes of streams and of kernel nodes. Most change only speed, as the L2 cache's window
// for persisting accesses does, so they are checked and kept.
#include "sim/runtime/graph_steps.hpp"

using namespace sim;

namespace {

void keep(const Model& model, LaunchAttributes& attributes, cudaLaunchAttributeID id,
          const cudaLaunchAttributeValue* value) {
  require(value != nullptr);
  if (id == cudaLaunchAttributeAccessPolicyWindow) {
    const cudaAccessPolicyWindow& window = value->accessPolicyWindow;
    const u64 most = *model.attribute(cudaDevAttrMaxAccessPolicyWindowSize);
    require(window.num_bytes <= most, cudaErrorInvalidValue, "The window has ", window.num_bytes,
            " bytes, and this GPU's accessPolicyMaxWindowSize is ", most, ".");
    require(window.hitRatio >= 0 && window.hitRatio <= 1, cudaErrorInvalidValue,
            "hitRatio must lie between 0 and 1.");
    require(window.missProp != cudaAccessPropertyPersisting, cudaErrorInvalidValue,
            "missProp must be normal or streaming.");
  }
  attributes[id] = *value;
}

cudaLaunchAttributeValue kept(const LaunchAttributes& attributes, cudaLaunchAttributeID id) {
  const auto found = attributes.find(id);
  return found == attributes.end() ? cudaLaunchAttributeValue{} : found->second;
}

Graph::Node& kernel_node(Runtime& runtime, cudaGraphNode_t handle) {
  return node_at(runtime, handle, cudaGraphNodeTypeKernel);
}

}  // namespace

extern "C" {

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    keep(runtime.device.model, stream.attributes, id, value);
    if (id == cudaLaunchAttributePriority) stream.priority = value->priority;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID id,
                                   cudaStreamAttrValue* value) {
  return api([&](Runtime& runtime) {
    const Stream& stream = runtime.streams.at(handle);
    give(value, kept(stream.attributes, id));
    if (id == cudaLaunchAttributePriority) value->priority = stream.priority;
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api([&](Runtime& runtime) {
    runtime.streams.at(to).attributes = runtime.streams.at(from).attributes;
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t handle, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return api([&](Runtime& runtime) {
    Graph::Node& node = kernel_node(runtime, handle);
    keep(runtime.device.model, node.attributes, id, value);
    Launch launch = node.step.work.launch;
    if (!launch.kernel) return;
    if (id == cudaLaunchAttributeCooperative) launch.cooperative = value->cooperative != 0;
    if (id == cudaLaunchAttributeClusterDimension)
      launch.requested_cluster = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    if (const auto refusal = runtime.device.model.refusal_of(launch))
      reject(refusal->code, refusal->reason);
    node.step.work.launch = std::move(launch);
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t handle, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return api([&](Runtime& runtime) {
    const Graph::Node& node = kernel_node(runtime, handle);
    give(value, kept(node.attributes, id));
    if (id == cudaLaunchAttributeCooperative)
      value->cooperative = node.step.work.launch.cooperative;
  });
}

}  // extern "C"
