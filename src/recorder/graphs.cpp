#include "recorder/graphs.hpp"

#include "recorder/call_stack.hpp"
#include "recorder/devices.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/graph_nodes.hpp"
#include "recorder/graph_origins.hpp"
#include "recorder/graph_steps.hpp"
#include "recorder/graph_table.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/kernels.hpp"

namespace gpudoctor::recorder {
namespace {

/// The driver owns the array, and keeps it for as long as the node exists.
using Bodies = std::span<const CUgraph>;

constinit Mutex mutex;
/// An entry outlives its node. That is safe, because a new conditional node with the same handle
/// replaces it, and we look up only nodes that are conditional.
constinit HashMap<Bodies, 1 << 15> bodies_by_node;

Bodies bodies_of(CUgraphNode node) {
  const Lock lock(mutex);
  const Bodies* known = bodies_by_node.find(key_of(node));
  return known != nullptr ? *known : Bodies{};
}

template <typename Parameters>
channel::Geometry geometry_of(const Parameters& kernel) {
  return {{kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
          {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
          kernel.sharedMemBytes};
}

CUfunction function_of(const CUDA_KERNEL_NODE_PARAMS_v2& kernel) {
  return kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern);
}

Index kernel_of(const CUDA_KERNEL_NODE_PARAMS_v2& kernel) {
  return kernel_index(function_of(kernel));
}

/// Adds the kernels below one node of the outermost graph to the table.
struct NodeReader {
  CUgraphExec executable;
  CUgraphNode top;
  std::uint32_t step;
  Index owner_of_arguments = 0;  ///< the graph's number, if its buffers are to be noted

  void read_graph(CUgraph graph) const {
    for (CUgraphNode node : NodeList(graph)) read_node(node);
  }

  void read_node(CUgraphNode node) const {
    if (!try_to_read(node)) add_node(executable, {.handle = node, .top = top, .step = step});
  }

  /// Returns false if the node may run kernels that we cannot see.
  [[nodiscard]] bool try_to_read(CUgraphNode node) const {
    constexpr int copy_batch = 14;
    constexpr int fabric_copy_batch = 18;
    switch (type_of(node)) {
      case CU_GRAPH_NODE_TYPE_KERNEL: {
        CUDA_KERNEL_NODE_PARAMS_v2 kernel{};
        if (!ok(driver.kernel_node(node, &kernel))) return false;
        GraphNode found{node, top, kernel_of(kernel), step, geometry_of(kernel)};
        found.stack = capture_stack_of(node, found.kernel);
        add_node(executable, found);
        if (owner_of_arguments != 0)
          note_node_arguments(owner_of_arguments, found, function_of(kernel), kernel);
        return true;
      }
      case CU_GRAPH_NODE_TYPE_GRAPH: {
        CUgraph child = nullptr;
        if (!ok(driver.child_graph(node, &child))) return false;
        read_graph(child);
        return true;
      }
      case NodeParameters::conditional_type: {
        note_waiting_node(executable);
        const Bodies bodies = bodies_of(node);
        for (CUgraph body : bodies) read_graph(body);
        return !bodies.empty();
      }
      case CU_GRAPH_NODE_TYPE_HOST:
      case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        note_waiting_node(executable);
        return true;
      case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        note_graph_allocation(capture_stack(0).index);
        return true;
      case CU_GRAPH_NODE_TYPE_MEMCPY:
      case CU_GRAPH_NODE_TYPE_MEMSET:
      case CU_GRAPH_NODE_TYPE_EMPTY:
      case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
      case CU_GRAPH_NODE_TYPE_MEM_FREE:
      case copy_batch:
      case fabric_copy_batch:
        return true;
      default:
        return false;
    }
  }
};

/// Some programs update a graph at every step, so only a new graph has its arguments read.
void record_graph(CUgraphExec executable, std::span<CUgraphNode> order, GraphTraits traits,
                  bool is_new) {
  const Index number = add_graph(executable, traits);
  for (std::uint32_t i = 0; i < order.size(); ++i)
    NodeReader{executable, order[i], i + 1, is_new ? number : 0}.read_node(order[i]);
}

/// The new nodes replace the old ones, handles included. If the program later changes a node by its
/// old handle, the table adds that kernel and keeps the others.
void record_child_graph(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  NodeReader{executable, node, remove_nodes_in(executable, node)}.read_graph(child);
}

/// Another kernel of the graph can turn such a node on again, unseen.
bool is_updatable_from_device(CUgraphNode node) {
  // CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE came with CUDA 12.4. Its value starts with an
  // int.
  constexpr int device_updatable = 13;
  CUkernelNodeAttrValue value{};
  return shared().driver_version >= 12040 && type_of(node) == CU_GRAPH_NODE_TYPE_KERNEL &&
         ok(driver.node_attribute(node, static_cast<CUkernelNodeAttrID>(device_updatable),
                                  &value)) &&
         value.cooperative != 0;
}

}  // namespace

CUresult instantiate_graph(Call& call, const CUgraphExec* executable, CUgraph graph,
                           unsigned long long flags) {
  const NodeList order(graph);
  const Context* context = current_context();
  GraphTraits traits{.context = context != nullptr ? context->index : 0,
                     .device_launchable = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0};
  const bool pinpoint = session.settings.pinpoint != 0;
  const HeapArray<CUgraphNode> added(pinpoint ? order.size() : 0);
  // A graph for launch from the device may not hold nodes that write a value.
  traits.has_steps = pinpoint && !traits.device_launchable && add_steps(graph, order, added);
  CUresult result = call();
  remove_steps(added);
  if (!ok(result) && traits.has_steps) {
    // The driver may have other rules that our nodes break, and the program must not fail for that.
    traits.has_steps = false;
    result = call();
  }
  if (!ok(result)) return result;
  if (pinpoint && !traits.has_steps) note_loss(channel::graph_not_pinpointed);
  record_graph(*executable, order, traits, true);
  return result;
}

CUresult instantiate_with_parameters(Call& call, const CUgraphExec* executable, CUgraph graph,
                                     const CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return instantiate_graph(call, executable, graph, parameters != nullptr ? parameters->flags : 0);
}

CUresult update_graph(Call& call, CUgraphExec executable, CUgraph graph) {
  const NodeList order(graph);
  const GraphTraits traits = traits_of(executable);
  // An update needs the same topology, so the new graph gets steps only if the old one has them.
  const HeapArray<CUgraphNode> added(traits.has_steps ? order.size() : 0);
  if (traits.has_steps) add_steps(graph, order, added);
  const CUresult result = call();
  remove_steps(added);
  if (ok(result)) record_graph(executable, order, traits, false);
  return result;
}

CUresult destroy_executable(Call& call, CUgraphExec executable) {
  // Afterwards the driver could give the handle to another thread.
  remove_graph(executable);
  return call();
}

CUresult set_kernel_node(Call& call, CUgraphExec executable, CUgraphNode node,
                         const CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  const CUresult result = call();
  if (ok(result)) change_node(executable, node, kernel_of(*kernel), geometry_of(*kernel));
  return result;
}

CUresult set_old_kernel_node(Call& call, CUgraphExec executable, CUgraphNode node,
                             const CUDA_KERNEL_NODE_PARAMS_v1* kernel) {
  const CUresult result = call();
  if (ok(result)) change_node(executable, node, kernel_index(kernel->func), geometry_of(*kernel));
  return result;
}

CUresult set_child_graph(Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child) {
  const CUresult result = call();
  if (ok(result)) record_child_graph(executable, node, child);
  return result;
}

CUresult set_any_node(Call& call, CUgraphExec executable, CUgraphNode node,
                      const void* parameters) {
  const CUresult result = call();
  if (!ok(result)) return result;
  const auto& given = *static_cast<const NodeParameters*>(parameters);
  if (given.type == CU_GRAPH_NODE_TYPE_KERNEL)
    change_node(executable, node, kernel_of(given.kernel), geometry_of(given.kernel));
  if (given.type == CU_GRAPH_NODE_TYPE_GRAPH) record_child_graph(executable, node, given.child);
  return result;
}

CUresult set_node_enabled(Call& call, CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  const CUresult result = call();
  if (ok(result)) enable_node(executable, node, enabled != 0 || is_updatable_from_device(node));
  return result;
}

CUresult add_any_node(Call& call, const CUgraphNode* node, const void* parameters) {
  const CUresult result = call();
  const auto* given = static_cast<const NodeParameters*>(parameters);
  if (!ok(result) || given->type != NodeParameters::conditional_type) return result;
  const Bodies bodies(given->conditional.bodies, given->conditional.size);
  const Lock lock(mutex);
  if (bodies_by_node.put(key_of(*node), bodies) == nullptr) {
    bodies_by_node.clear();
    bodies_by_node.put(key_of(*node), bodies);
  }
  return result;
}

}  // namespace gpudoctor::recorder
