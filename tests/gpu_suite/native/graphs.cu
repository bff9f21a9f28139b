#include "runtime.cuh"

// Graphs that change after instantiation, and graphs that hide their kernels.

namespace gpu_suite {
namespace {

__global__ void launch_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}

/// Owns the arguments that its node's parameters point to.
struct KernelNode {
  explicit KernelNode(bool faulty) : index(faulty ? far_away : 0) {
    parameters.func =
        faulty ? reinterpret_cast<void*>(scatter) : reinterpret_cast<void*>(increment);
    parameters.gridDim = faulty ? 77 : 1;
    parameters.blockDim = 1;
    parameters.kernelParams = arguments;
  }

  cudaGraphNode_t add_to(cudaGraph_t graph, cudaGraphNode_t after = nullptr) const {
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr ? 1 : 0, &parameters));
    return node;
  }

  float* data = zeroed_floats();
  long long index;
  void* arguments[2] = {&data, &index};
  cudaKernelNodeParams parameters{};
};

cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  return graph;
}

cudaGraph_t graph_of_one_kernel(bool faulty) {
  const auto graph = new_graph();
  KernelNode(faulty).add_to(graph);
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, flags));
  return executable;
}

void run(cudaGraphExec_t executable) {
  check(cudaGraphLaunch(executable, nullptr));
  finish();
}

void changed_node() {
  const auto graph = new_graph();
  const auto node = KernelNode(false).add_to(graph);
  const auto executable = instantiate(graph);
  run(executable);
  const KernelNode faulty(true);
  check(cudaGraphExecKernelNodeSetParams(executable, node, &faulty.parameters));
  run(executable);
}

void changed_child() {
  const auto graph = new_graph();
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, graph_of_one_kernel(false)));
  const auto executable = instantiate(graph);
  check(cudaGraphExecChildGraphNodeSetParams(executable, node, graph_of_one_kernel(true)));
  run(executable);
}

void disabled_node() {
  const auto graph = new_graph();
  const auto innocent = KernelNode(false).add_to(graph);
  KernelNode(true).add_to(graph, innocent);
  const auto executable = instantiate(graph);
  check(cudaGraphNodeSetEnabled(executable, innocent, 0));
  run(executable);
}

void fault_in_a_conditional_body() {
  skip_unless(CUDART_VERSION >= 12030, "CUDA 12.3");
#if CUDART_VERSION >= 12030
  const auto graph = new_graph();
  const auto before = KernelNode(false).add_to(graph);
  cudaGraphNodeParams condition{};
  condition.type = cudaGraphNodeTypeConditional;
  condition.conditional.type = cudaGraphCondTypeIf;
  condition.conditional.size = 1;
  check(cudaGraphConditionalHandleCreate(&condition.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, &before, nullptr, 1, &condition));
#else
  check(cudaGraphAddNode(&node, graph, &before, 1, &condition));
#endif
  KernelNode(true).add_to(condition.conditional.phGraph_out[0]);
  run(instantiate(graph));
#endif
}

void launch_from_the_device(bool faulty) {
  const auto stream = new_stream();
  const auto child = instantiate(graph_of_one_kernel(faulty), cudaGraphInstantiateFlagDeviceLaunch);
  check(cudaGraphUpload(child, stream));
  finish();
  run(capture(stream, [&] { launch_graph<<<1, 1, 0, stream>>>(child); }));
}

void shortage_after_graph_allocation() {
  const auto stream = new_stream();
  void* data = nullptr;
  run(capture(stream, [&] { check(cudaMallocAsync(&data, 1024 * mebibyte, stream)); }));
  check(cudaMalloc(&data, 1024 * mebibyte));
}

}  // namespace

Cases graph_cases() {
  return {{"changed-node", changed_node},
          {"changed-child", changed_child},
          {"disabled-node", disabled_node},
          {"conditional-fault", fault_in_a_conditional_body},
          {"device-graph", [] { launch_from_the_device(false); }},
          {"device-graph-fault", [] { launch_from_the_device(true); }},
          {"graph-memory", shortage_after_graph_allocation}};
}

}  // namespace gpu_suite
