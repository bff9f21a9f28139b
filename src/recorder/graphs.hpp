#pragma once

#include "recorder/call.hpp"

// Hooks for the calls that make, change and destroy executable graphs.

namespace gpudoctor::recorder {

CUresult instantiate_graph(Call& call, const CUgraphExec* executable, CUgraph graph,
                           unsigned long long flags);
CUresult instantiate_with_parameters(Call& call, const CUgraphExec* executable, CUgraph graph,
                                     const CUDA_GRAPH_INSTANTIATE_PARAMS* parameters);
CUresult update_graph(Call& call, CUgraphExec executable, CUgraph graph);
CUresult destroy_executable(Call& call, CUgraphExec executable);

CUresult set_kernel_node(Call& call, CUgraphExec executable, CUgraphNode node,
                         const CUDA_KERNEL_NODE_PARAMS_v2* kernel);
CUresult set_old_kernel_node(Call& call, CUgraphExec executable, CUgraphNode node,
                             const CUDA_KERNEL_NODE_PARAMS_v1* kernel);
CUresult set_child_graph(Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child);
CUresult set_any_node(Call& call, CUgraphExec executable, CUgraphNode node, const void* parameters);
CUresult set_node_enabled(Call& call, CUgraphExec executable, CUgraphNode node, unsigned enabled);

/// Before CUDA 13.2, the driver reveals the bodies of a conditional node only when it creates them.
CUresult add_any_node(Call& call, const CUgraphNode* node, const void* parameters);

}  // namespace gpudoctor::recorder
