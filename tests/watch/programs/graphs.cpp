#include <thread>

#include "driver_double/node_parameters.hpp"
#include "program.hpp"

// Graphs that change after instantiation, and graphs that hide their kernels. Only `blur` faults.

namespace watch_programs {
namespace {

using gpudoctor::driver_double::NodeParameters;

CUDA_KERNEL_NODE_PARAMS kernel_node(const char* name) {
  static CUdeviceptr address = wild_address;
  static int count = 1;
  static void* arguments[] = {&address, &count};
  return {kernel(name), name == blur ? 77U : 264U, 1, 1, 128, 1, 1, 0, arguments};
}

/// A graph whose nodes each depend on the one before.
struct Chain {
  CUgraph graph = nullptr;
  CUgraphNode last = nullptr;

  explicit Chain(std::initializer_list<const char*> kernels = {}) {
    check(cuGraphCreate(&graph, 0));
    for (const char* name : kernels) add(kernel_node(name));
  }

  [[nodiscard]] std::size_t dependencies() const { return last != nullptr ? 1 : 0; }

  void add(const CUDA_KERNEL_NODE_PARAMS& node) {
    auto* const previous = last;
    check(cuGraphAddKernelNode(&last, graph, &previous, dependencies(), &node));
  }

  [[nodiscard]] CUgraphExec instantiate(unsigned long long flags = 0) const {
    CUgraphExec executable = nullptr;
    check(cuGraphInstantiateWithFlags(&executable, graph, flags));
    return executable;
  }
};

void run(CUgraphExec executable) {
  check(cuGraphLaunch(executable, nullptr));
  finish();
}

void set_kernel(CUgraphExec executable, CUgraphNode node, const char* name) {
  const auto parameters = kernel_node(name);
  check(cuGraphExecKernelNodeSetParams(executable, node, &parameters));
}

void set_any(CUgraphExec executable, CUgraphNode node, const char* name) {
  NodeParameters parameters{.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kernel_node(name)};
  check(call_by_name("cuGraphExecNodeSetParams", executable, node, &parameters));
}

void changed_node(void (*change)(CUgraphExec, CUgraphNode, const char*)) {
  start();
  const Chain chain{innocent};
  auto* executable = chain.instantiate();
  run(executable);
  change(executable, chain.last, blur);
  run(executable);
}

void changed_while_queued() {
  start();
  const Chain chain{blur};
  auto* executable = chain.instantiate();
  const Gate gate;
  check(cuGraphLaunch(executable, nullptr));
  set_kernel(executable, chain.last, innocent);
  check(cuGraphExecDestroy(executable));
  gate.open();
  finish();
}

void changed_child() {
  start();
  Chain outer;
  check(cuGraphAddChildGraphNode(&outer.last, outer.graph, nullptr, 0, Chain{innocent}.graph));
  auto* executable = outer.instantiate();
  check(cuGraphExecChildGraphNodeSetParams(executable, outer.last, Chain{blur}.graph));
  run(executable);
}

void changed_after_an_update() {
  start();
  const Chain chain{innocent};
  auto* executable = chain.instantiate();
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(executable, Chain{innocent}.graph, &result));
  set_kernel(executable, chain.last, blur);
  run(executable);
}

void disabled_node() {
  start();
  Chain chain{blur};
  auto* culprit = chain.last;
  chain.add(kernel_node(innocent));
  auto* executable = chain.instantiate();
  check(cuGraphNodeSetEnabled(executable, culprit, 0));
  run(executable);
  check(cuGraphNodeSetEnabled(executable, culprit, 1));
  check(cuGraphNodeSetEnabled(executable, chain.last, 0));
  run(executable);
}

void conditional(const char* add_node) {
  start();
  Chain chain{innocent};
  NodeParameters parameters{.type = NodeParameters::conditional_type,
                            .conditional = {.handle = 1, .size = 2}};
  CUgraphNode node = nullptr;
  check(call_by_name(add_node, &node, chain.graph, &chain.last, nullptr, std::size_t{1},
                     &parameters));
  const auto culprit = kernel_node(blur);
  check(cuGraphAddKernelNode(&node, parameters.conditional.bodies[1], nullptr, 0, &culprit));
  run(chain.instantiate());
}

void launch_from_the_device(const char* name) {
  start();
  auto* child = Chain{name}.instantiate(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(child, Chain{name}.graph, &result));
  void* arguments[] = {static_cast<void*>(&child)};
  Chain parent;
  parent.add({kernel("_Z8relaunchv"), 264, 1, 1, 128, 1, 1, 0, arguments});
  run(parent.instantiate());
}

/// Only a kernel in a graph can launch a graph, and only one that still exists.
void beside_a_device_graph(bool in_graph) {
  start();
  auto* unrelated = Chain{innocent}.instantiate(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
  if (in_graph) {
    check(cuGraphExecDestroy(unrelated));
    run(Chain{blur}.instantiate());
  }
  launch(kernel(blur), nullptr, wild_address, 1);
  finish();
}

void slow_host_node() {
  start();
  const Chain chain{innocent};
  const CUDA_HOST_NODE_PARAMS host{
      [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(1500)); }};
  CUgraphNode node = nullptr;
  check(cuGraphAddHostNode(&node, chain.graph, &chain.last, 1, &host));
  run(chain.instantiate());
}

void shortage_after_graph_allocation() {
  start();
  Chain chain;
  CUDA_MEM_ALLOC_NODE_PARAMS memory{.bytesize = mebibyte * 1024 * 70};
  check(cuGraphAddMemAllocNode(&chain.last, chain.graph, nullptr, 0, &memory));
  run(chain.instantiate());
  allocate(mebibyte * 1024 * 20);
}

}  // namespace

Cases graph_cases() {
  return {{"changed-kernel-node", [] { changed_node(set_kernel); }},
          {"changed-any-node", [] { changed_node(set_any); }},
          {"changed-while-queued", changed_while_queued},
          {"changed-child", changed_child},
          {"changed-after-update", changed_after_an_update},
          {"disabled-node", disabled_node},
          {"conditional", [] { conditional("cuGraphAddNode_v2"); }},
          {"unknown-conditional", [] { conditional("cuGraphAddNode_v99"); }},
          {"device-graph", [] { launch_from_the_device(innocent); }},
          {"device-graph-fault", [] { launch_from_the_device(blur); }},
          {"beside-a-device-graph", [] { beside_a_device_graph(false); }},
          {"after-a-device-graph", [] { beside_a_device_graph(true); }},
          {"slow-host-node", slow_host_node},
          {"graph-memory", shortage_after_graph_allocation}};
}

}  // namespace watch_programs
