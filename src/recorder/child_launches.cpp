#include "recorder/child_launches.hpp"

#include "recorder/heap_array.hpp"

namespace gpudoctor::recorder {
namespace {

/// The linker adds the device runtime, which defines this variable, only to code that calls it.
bool links_device_runtime(CUfunction function) {
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  return ok(driver.function_module(&module, function)) &&
         ok(driver.module_global(&address, &bytes, module, "__CNPRT_VERSION_NUMBER__"));
}

/// A graph for launch from the device may not use dynamic parallelism, and the driver names the
/// first node that it refuses. We put a host node behind the kernel, which it always refuses.
/// Without that node the instantiation could succeed, and would then wait for running kernels.
bool is_allowed_in_device_graph(CUgraph graph, CUfunction function, std::size_t argument_bytes) {
  const HeapArray<char> arguments(argument_bytes + 1);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &argument_bytes, CU_LAUNCH_PARAM_END};
  const CUDA_KERNEL_NODE_PARAMS_v2 kernel{
      function, 1, 1, 1, 1, 1, 1, 0, nullptr, argument_bytes != 0 ? extra : nullptr};
  const CUDA_HOST_NODE_PARAMS host{.fn = [](void* /*data*/) {}};
  CUgraphNode kernel_node = nullptr;
  CUgraphNode host_node = nullptr;
  if (arguments.empty() || !ok(driver.add_kernel_node(&kernel_node, graph, nullptr, 0, &kernel)) ||
      !ok(driver.add_host_node(&host_node, graph, &kernel_node, 1, &host)))
    return false;
  CUgraphExec executable = nullptr;
  CUDA_GRAPH_INSTANTIATE_PARAMS answer{.flags = CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH};
  if (ok(driver.instantiate(&executable, graph, &answer))) driver.destroy_executable(executable);
  return answer.hErrNode_out == host_node;
}

}  // namespace

bool launches_children(CUfunction function, std::size_t argument_bytes) {
  if (!links_device_runtime(function)) return false;
  // One module may hold all kernels of a program, so we also ask about this kernel.
  CUgraph graph = nullptr;
  if (!ok(driver.create_graph(&graph, 0))) return true;
  const bool allowed = is_allowed_in_device_graph(graph, function, argument_bytes);
  driver.destroy_graph(graph);
  return !allowed;
}

}  // namespace gpudoctor::recorder
