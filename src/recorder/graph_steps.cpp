#include "recorder/graph_steps.hpp"

#include "recorder/devices.hpp"
#include "recorder/graph_nodes.hpp"

namespace gpudoctor::recorder {
namespace {

/// Orders the nodes so that each follows all that it depends on. Returns false on failure.
bool sort_by_dependency(CUgraph graph, std::span<CUgraphNode> order) {
  std::size_t count = 0;
  if (!ok(driver.graph_edges(graph, nullptr, nullptr, &count))) return false;
  const HeapArray<CUgraphNode> from(count);
  const HeapArray<CUgraphNode> to(count);
  if (count == 0) return true;
  if (from.empty() || to.empty() || !ok(driver.graph_edges(graph, from.data(), to.data(), &count)))
    return false;
  const auto is_ready = [&](CUgraphNode node) { return std::ranges::find(to, node) == to.end(); };
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto ready = std::find_if(next, order.end(), is_ready);
    if (ready == order.end()) return false;
    std::rotate(next, ready, ready + 1);
    for (std::size_t edge = 0; edge < count; ++edge) {
      if (from[edge] == *next) to[edge] = nullptr;
    }
  }
  return true;
}

/// The driver refuses to remove nodes from a graph that allocates or frees memory.
bool can_be_restored(std::span<CUgraphNode> all) {
  return std::ranges::none_of(all, [](CUgraphNode node) {
    const int type = type_of(node);
    return type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  });
}

}  // namespace

bool add_steps(CUgraph graph, std::span<CUgraphNode> order, std::span<CUgraphNode> added) {
  Context* context = current_context();
  if (context == nullptr || added.size() != order.size() || !can_be_restored(order) ||
      !sort_by_dependency(graph, order))
    return false;
  CUstreamBatchMemOpParams write{};
  write.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
  write.writeValue.address = device_address(*context, &page_of(*context).graph_step);
  const CUDA_BATCH_MEM_OP_NODE_PARAMS step{
      .ctx = context->handle, .count = 1, .paramArray = &write};
  for (std::size_t i = 0; i < order.size(); ++i) {
    write.writeValue.value = static_cast<cuuint32_t>(i + 1);
    if (!ok(driver.add_write_node(&added[i], graph, i == 0 ? nullptr : &order[i - 1],
                                  i == 0 ? 0 : 1, &step)) ||
        !ok(driver.add_edges(graph, &added[i], &order[i], 1))) {
      remove_steps(added);
      return false;
    }
  }
  return true;
}

void remove_steps(std::span<CUgraphNode> added) {
  for (CUgraphNode& node : added) {
    if (node != nullptr) driver.destroy_node(node);
    node = nullptr;
  }
}

}  // namespace gpudoctor::recorder
