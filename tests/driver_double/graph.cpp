#include "graph.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "memory.hpp"
#include "node_parameters.hpp"

namespace gpudoctor::driver_double {
namespace {

CUgraphNode add_after(CUgraph graph, Node node, const CUgraphNode* dependencies, size_t count) {
  node.dependencies.assign(dependencies, dependencies + count);
  return add_node(handles<Graph>()[graph], std::move(node));
}

/// A null array asks for the count.
void hand_out(const std::vector<CUgraphNode>& nodes, CUgraphNode* array, size_t* count) {
  *count = array == nullptr ? nodes.size() : std::min(*count, nodes.size());
  if (array != nullptr) std::copy_n(nodes.begin(), *count, array);
}

CUgraphNode clone_of(CUgraphNode original, const Graph& clone) {
  const auto found = std::ranges::find(clone.nodes, original, &Node::cloned_from);
  require(found != clone.nodes.end());
  return *found;
}

}  // namespace

CUgraphNode add_node(Graph& graph, Node node) {
  node.graph = &graph;
  return graph.nodes.emplace_back(handles<Node>().add(std::move(node)));
}

Node kernel_node(const std::shared_ptr<Launch>& launch) {
  return {.step = {[launch] { return launch->run(); }, CU_GRAPH_NODE_TYPE_KERNEL},
          .launch = launch};
}

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return call(__func__, [&] { *graph = handles<Graph>().add({}); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call(__func__, [&] {
    for (auto* node : handles<Graph>()[graph].nodes) handles<Node>().remove(node);
    handles<Graph>().remove(graph);
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph original) {
  return call(__func__, [&] {
    auto& copy = *(*clone = handles<Graph>().add({}));
    for (auto* node : handles<Graph>()[original].nodes) add_node(copy, *node)->cloned_from = node;
    for (auto* node : copy.nodes) {
      for (auto& dependency : node->dependencies) dependency = clone_of(dependency, copy);
    }
  });
}

CUresult cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode original, CUgraph clone) {
  return call(__func__, [&] { *node = clone_of(original, handles<Graph>()[clone]); });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return call(__func__, [&] {
    *node = add_after(graph, kernel_node(prepare_launch(*parameters)), dependencies, count);
  });
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return call(__func__, [&] {
    require(parameters->ctx != nullptr);
    const auto step = value_writes(*parameters->ctx, {parameters->paramArray, parameters->count});
    *node = add_after(graph, {step}, dependencies, count);
  });
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  return call(__func__, [&] {
    auto& nodes = handles<Node>()[node].graph->nodes;
    std::erase(nodes, node);
    for (auto* other : nodes) std::erase(other->dependencies, node);
    handles<Node>().remove(node);
  });
}

CUresult cuGraphAddDependencies_v2(CUgraph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData*, size_t count) {
  return call(__func__, [&] {
    for (size_t edge = 0; edge < count; ++edge) {
      auto& dependencies = handles<Node>()[to[edge]].dependencies;
      require(std::ranges::count(dependencies, from[edge]) == 0);
      dependencies.push_back(&handles<Node>()[from[edge]]);
    }
  });
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return call(__func__, [&] { hand_out(handles<Graph>()[graph].nodes, nodes, count); });
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                            CUgraphEdgeData* data, size_t* count) {
  constexpr size_t edge_data_bytes = 8;
  return call(__func__, [&] {
    std::vector<CUgraphNode> sources;
    std::vector<CUgraphNode> targets;
    for (auto* node : handles<Graph>()[graph].nodes) {
      std::ranges::copy(node->dependencies, std::back_inserter(sources));
      targets.resize(sources.size(), node);
    }
    hand_out(sources, from, count);
    hand_out(targets, to, count);
    if (data != nullptr) std::memset(data, 0, *count * edge_data_bytes);
  });
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return call(__func__, [&] {
    *type = handles<Node>()[node].step.type;
    if (node->is_conditional) std::memcpy(type, &NodeParameters::conditional_type, sizeof *type);
  });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return call(__func__, [&] {
    require(handles<Node>()[node].launch != nullptr);
    *parameters = node->launch->parameters;
  });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID,
                                       CUkernelNodeAttrValue* value) {
  return call(__func__, [&] {
    require(handles<Node>()[node].launch != nullptr);
    *value = {};
  });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_HOST_NODE_PARAMS* parameters) {
  const auto work = [host = *parameters] {
    host.fn(host.userData);
    return CUDA_SUCCESS;
  };
  return call(__func__, [&] {
    *node = add_after(graph, {{work, CU_GRAPH_NODE_TYPE_HOST}}, dependencies, count);
  });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, CUgraph child) {
  CUgraph clone = nullptr;
  if (const CUresult result = cuGraphClone(&clone, child); result != CUDA_SUCCESS) return result;
  return call(__func__, [&] {
    *node = add_after(graph, {.step = {.type = CU_GRAPH_NODE_TYPE_GRAPH}, .bodies = {clone}},
                      dependencies, count);
  });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return call(__func__, [&] {
    require(handles<Node>()[node].step.type == CU_GRAPH_NODE_TYPE_GRAPH);
    *child = node->bodies.front();
  });
}

// As on hardware, the device keeps a graph's memory from its first launch on.
CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const auto work = [ordinal = parameters->poolProps.location.id, bytes = parameters->bytesize] {
    return call("cuGraphLaunch", [&] {
      auto& device = device_at(ordinal);
      if (device.graph_bytes >= bytes) return;
      device.take(bytes - device.graph_bytes);
      device.graph_bytes = bytes;
    });
  };
  return call(__func__, [&] {
    *node = add_after(graph, {{work, CU_GRAPH_NODE_TYPE_MEM_ALLOC}}, dependencies, count);
  });
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                      void* value) {
  return call(__func__, [&] {
    require(attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
    *static_cast<cuuint64_t*>(value) = device_at(device).graph_bytes;
  });
}

CUresult cuGraphAddNode_v99(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            const void*, size_t count, NodeParameters* parameters) {
  return call(__func__, [&] {
    require(parameters->type == NodeParameters::conditional_type, CUDA_ERROR_NOT_SUPPORTED);
    auto& conditional = parameters->conditional;
    Node added{.chosen_body = conditional.handle, .is_conditional = true};
    while (added.bodies.size() < conditional.size) added.bodies.push_back(handles<Graph>().add({}));
    *node = add_after(graph, std::move(added), dependencies, count);
    conditional.bodies = (*node)->bodies.data();
  });
}

// It has a label, because only newer headers have the type of its parameters.
decltype(cuGraphAddNode_v99) add_any_node asm("cuGraphAddNode_v2");

CUresult add_any_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                      const void* edges, size_t count, NodeParameters* parameters) {
  return cuGraphAddNode_v99(node, graph, dependencies, edges, count, parameters);
}
}

}  // namespace gpudoctor::driver_double
