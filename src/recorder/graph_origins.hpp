#pragma once

#include "recorder/cuda_types.hpp"
#include "recorder/graph_table.hpp"

// Where a graph's kernels were captured, and where the buffers that they use were made.

namespace gpudoctor::recorder {

/// Call this just after the launch has been captured on the stream.
void note_captured_launch(CUstream stream, const channel::Launch& launch);
/// Returns 0 for a node that was not captured.
Index capture_stack_of(CUgraphNode node, Index kernel);

void note_node_arguments(Index graph, const GraphNode& node, CUfunction function,
                         const CUDA_KERNEL_NODE_PARAMS_v2& parameters);
/// Notes a launch of a graph that uses a buffer which has been freed since it was instantiated.
void check_graph_arguments(CUgraphExec executable, const channel::Launch& launch);

}  // namespace gpudoctor::recorder
