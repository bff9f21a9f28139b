#pragma once

#include "recorder/cuda_types.hpp"
#include "recorder/session.hpp"

// Remembers the kernels of each executable graph. A change to a graph does not affect launches that
// are already queued, so the table also keeps recent earlier versions of each node.

namespace gpudoctor::recorder {

struct GraphNode {
  CUgraphNode handle;  ///< null if the program cannot refer to it
  CUgraphNode top;     ///< the node of the outermost graph that holds it, or the node itself
  Index kernel;        ///< 0 for a node whose work is unknown
  std::uint32_t step;  ///< under --pinpoint; 0 if it is unknown
  channel::Geometry geometry;
  Index stack;  ///< where it was captured, or 0
};

struct GraphTraits {
  Index context;
  bool has_steps;
  bool device_launchable;
};

/// Starts an entry without nodes. It replaces any earlier entry for the handle. Returns its number.
Index add_graph(CUgraphExec executable, GraphTraits traits);
GraphTraits traits_of(CUgraphExec executable);
void remove_graph(CUgraphExec executable);
void forget_graphs(Index context);

void add_node(CUgraphExec executable, const GraphNode& node);
/// Notes that the graph has a node which can wait or loop, so that its time is not a kernel's.
void note_waiting_node(CUgraphExec executable);
/// Changes a kernel node. If the handle is unknown, the kernel is added beside the others.
void change_node(CUgraphExec executable, CUgraphNode handle, Index kernel,
                 const channel::Geometry& geometry);
void enable_node(CUgraphExec executable, CUgraphNode handle, bool enabled);
/// Removes the nodes inside a node of the outermost graph, and returns their step.
std::uint32_t remove_nodes_in(CUgraphExec executable, CUgraphNode top);

/// Whether the program has changed a node since the graph was instantiated.
bool was_changed(CUgraphExec executable);

/// Describes the part that one node has in a launch of its graph.
channel::Launch launch_of_node(channel::Launch launch, const GraphNode& node);
/// Describes a launch of the whole graph.
channel::Launch describe_graph(CUgraphExec executable);

/// Calls `visit` for each kernel that the launch of a graph may have run, including those of graphs
/// that can be launched from the device. If `step` is not 0, it leaves out the other steps.
void for_each_graph_kernel(const channel::Launch& launch, std::uint32_t step,
                           void (*visit)(const channel::Launch&));

}  // namespace gpudoctor::recorder
