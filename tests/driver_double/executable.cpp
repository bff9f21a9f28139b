#include <algorithm>

#include "graph.hpp"
#include "node_parameters.hpp"

// Executable graphs. Each is a flat list of steps, copied from its graph at instantiation.

struct CUgraphExec_st {
  struct Item {
    CUgraphNode node;
    CUgraphNode top;  ///< the node of the outermost graph that holds it
    gpudoctor::driver_double::Step step;
    bool enabled = true;
  };

  std::vector<Item> items;
  bool device_launchable = false;
};

namespace gpudoctor::driver_double {
namespace {

using Executable = CUgraphExec_st;
using Items = std::vector<Executable::Item>;

/// Branches run one after the other, which is one of the orders that hardware may choose.
Items flatten(const Graph& graph, CUgraphNode top = nullptr) {
  Items items;
  std::set<CUgraphNode> done;
  const auto is_done = [&](CUgraphNode node) { return done.contains(node); };
  while (done.size() < graph.nodes.size()) {
    const auto next = std::ranges::find_if(graph.nodes, [&](CUgraphNode node) {
      return !is_done(node) && std::ranges::all_of(node->dependencies, is_done);
    });
    require(next != graph.nodes.end(), CUDA_ERROR_INVALID_VALUE, "The graph has a cycle");
    auto* node = *next;
    done.insert(node);
    auto* outermost = top != nullptr ? top : node;
    if (node->bodies.empty()) items.push_back({node, outermost, node->step});
    if (node->chosen_body < node->bodies.size())
      std::ranges::move(flatten(*node->bodies[node->chosen_body], outermost),
                        std::back_inserter(items));
  }
  return items;
}

bool is_allowed(const Executable::Item& item, bool device_launchable) {
  const auto type = item.step.type;
  if (!device_launchable)
    return type != CU_GRAPH_NODE_TYPE_BATCH_MEM_OP || setting("NO_WRITE_NODES") == 0;
  if (type == CU_GRAPH_NODE_TYPE_KERNEL)
    return item.node->launch->parameters.func->behaviour->word != "parent";
  return type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
}

CUresult instantiate(const char* name, CUgraphExec* executable, CUgraph graph,
                     CUDA_GRAPH_INSTANTIATE_PARAMS& parameters) {
  return call(name, [&] {
    const bool device_launchable =
        (parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
    Items items = flatten(handles<Graph>()[graph]);
    const auto refused = std::ranges::find_if(
        items, [&](const auto& item) { return !is_allowed(item, device_launchable); });
    parameters.hErrNode_out = refused != items.end() ? refused->node : nullptr;
    require(refused == items.end());
    *executable = handles<Executable>().add({std::move(items), device_launchable});
  });
}

Executable::Item& item_of(CUgraphExec executable, CUgraphNode node) {
  auto& items = handles<Executable>()[executable].items;
  const auto found = std::ranges::find(items, node, &Executable::Item::node);
  require(found != items.end());
  return *found;
}

/// Updates the items inside `top`, or all if it is null.
void update(CUgraphExec executable, CUgraphNode top, CUgraph graph) {
  std::vector<Executable::Item*> targets;
  for (auto& item : handles<Executable>()[executable].items) {
    if (top == nullptr || item.top == top) targets.push_back(&item);
  }
  const Items sources = flatten(handles<Graph>()[graph]);
  require(sources.size() == targets.size(), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  for (std::size_t i = 0; i < sources.size(); ++i) targets[i]->step = sources[i].step;
}

}  // namespace

CUresult run_from_device(CUgraphExec executable) {
  std::unique_lock lock(driver_lock());
  const Executable copy = *executable;
  lock.unlock();
  if (!copy.device_launchable) return CUDA_ERROR_LAUNCH_FAILED;
  for (const auto& item : copy.items) {
    if (const CUresult result = item.enabled ? item.step.work() : CUDA_SUCCESS;
        result != CUDA_SUCCESS)
      return result;
  }
  return CUDA_SUCCESS;
}

extern "C" {

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{.flags = flags};
  return instantiate(__func__, executable, graph, parameters);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return instantiate(__func__, executable, graph, *parameters);
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  return call(__func__, [&] { update(executable, nullptr, graph); });
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            CUgraph child) {
  return call(__func__, [&] { update(executable, node, child); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return call(__func__, [&] {
    item_of(executable, node).step = kernel_node(prepare_launch(*parameters)).step;
  });
}

// It has a label, because only newer headers have the type of its parameters.
CUresult set_any_node(CUgraphExec, CUgraphNode, NodeParameters*) asm("cuGraphExecNodeSetParams");

CUresult set_any_node(CUgraphExec executable, CUgraphNode node, NodeParameters* parameters) {
  return parameters->type == CU_GRAPH_NODE_TYPE_GRAPH
             ? cuGraphExecChildGraphNodeSetParams(executable, node, parameters->child)
             : cuGraphExecKernelNodeSetParams_v2(executable, node, &parameters->kernel);
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return call(__func__, [&] { item_of(executable, node).enabled = enabled != 0; });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream on) {
  return call(__func__, [&] {
    auto& stream = resolve(on);
    for (const auto& item : Items(handles<Executable>()[executable].items)) {
      if (item.enabled) submit(stream, item.step);
    }
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call(__func__, [&] { handles<Executable>().remove(&handles<Executable>()[executable]); });
}
}

}  // namespace gpudoctor::driver_double
