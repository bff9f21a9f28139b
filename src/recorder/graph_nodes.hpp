#pragma once

#include "recorder/driver.hpp"
#include "recorder/heap_array.hpp"

// Reads the nodes of a graph that has not been instantiated.

namespace gpudoctor::recorder {

inline std::size_t count_nodes(CUgraph graph) {
  std::size_t count = 0;
  return graph != nullptr && ok(driver.graph_nodes(graph, nullptr, &count)) ? count : 0;
}

struct NodeList : HeapArray<CUgraphNode> {
  explicit NodeList(CUgraph graph) : HeapArray(count_nodes(graph)) {
    if (std::size_t count = size(); count != 0) driver.graph_nodes(graph, data(), &count);
  }
};

/// Returns a CUgraphNodeType, which may be newer than our header, or -1 if the driver gives none.
inline int type_of(CUgraphNode node) {
  int type = -1;
  return ok(driver.node_type(node, reinterpret_cast<CUgraphNodeType*>(&type))) ? type : -1;
}

}  // namespace gpudoctor::recorder
