#pragma once

#include "recorder/call.hpp"

// Records which kernels a graph holds. Under --pinpoint the recorder also chains the nodes, and
// adds a node before each that writes its step number. It removes these again after instantiation.

namespace gpudoctor::recorder {

CUresult instantiate_graph(Call& call, const CUgraphExec* executable, CUgraph graph);

/// Describes a launch of the whole graph.
channel::Launch describe_graph(CUgraphExec executable);

/// Calls `visit` with a launch for each kernel of the graph, or for those of `step` if it is not 0.
void for_each_graph_kernel(const channel::Launch& launch, std::uint32_t step,
                           void (*visit)(const channel::Launch&));

}  // namespace gpudoctor::recorder
