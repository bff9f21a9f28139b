#pragma once

#include <span>

#include "recorder/cuda_types.hpp"

// Under --pinpoint the recorder chains a graph's nodes, and adds a node before each that writes its
// step number. It removes these again once the graph has been instantiated.

namespace gpudoctor::recorder {

/// Sorts `order` into the order of the steps, and puts the new nodes into `added`, which must be as
/// long. Returns false and leaves the graph unchanged if it cannot add them.
bool add_steps(CUgraph graph, std::span<CUgraphNode> order, std::span<CUgraphNode> added);
void remove_steps(std::span<CUgraphNode> added);

}  // namespace gpudoctor::recorder
