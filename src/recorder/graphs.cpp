#include "recorder/graphs.hpp"

#include "recorder/devices.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/heap_array.hpp"
#include "recorder/kernels.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

struct Node {
  Index graph;
  Index kernel;
  std::uint32_t step;
  channel::Geometry geometry;
};

struct Graph {
  Index number;
  std::uint32_t kernels;
  Node first;
};

constinit Mutex mutex;
constinit HashMap<Graph, 16384> graphs;
constinit Index graph_count = 0;
/// The kernels of the most recent graphs.
constinit std::array<Node, 1 << 17> nodes{};
constinit std::uint64_t node_count = 0;

std::size_t count_nodes(CUgraph graph) {
  std::size_t count = 0;
  return graph != nullptr && ok(driver.graph_nodes(graph, nullptr, &count)) ? count : 0;
}

struct NodeList : HeapArray<CUgraphNode> {
  explicit NodeList(CUgraph graph) : HeapArray(count_nodes(graph)) {
    if (std::size_t count = size(); count != 0) driver.graph_nodes(graph, data(), &count);
  }
};

CUgraphNodeType type_of(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  driver.node_type(node, &type);
  return type;
}

void add_kernels(Graph& graph, CUgraphNode node, std::uint32_t step) {
  const CUgraphNodeType type = type_of(node);
  if (CUgraph child = nullptr;
      type == CU_GRAPH_NODE_TYPE_GRAPH && ok(driver.child_graph(node, &child))) {
    for (CUgraphNode inner : NodeList(child)) add_kernels(graph, inner, step);
  }
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (type != CU_GRAPH_NODE_TYPE_KERNEL || !ok(driver.kernel_node(node, &kernel))) return;
  const Node added{graph.number,
                   kernel_index(kernel.func != nullptr ? kernel.func
                                                       : reinterpret_cast<CUfunction>(kernel.kern)),
                   step,
                   {{kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                    {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
                    kernel.sharedMemBytes}};
  if (graph.kernels++ == 0) graph.first = added;
  const Lock lock(mutex);
  nodes[node_count++ % nodes.size()] = added;
}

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
    const CUgraphNodeType type = type_of(node);
    return type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  });
}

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
        !ok(driver.add_edges(graph, &added[i], &order[i], 1)))
      return false;
  }
  return true;
}

void remove_steps(std::span<CUgraphNode> added) {
  for (CUgraphNode& node : added) {
    if (node != nullptr) driver.destroy_node(node);
    node = nullptr;
  }
}

}  // namespace

CUresult instantiate_graph(Call& call, const CUgraphExec* executable, CUgraph graph) {
  const NodeList order(graph);
  const bool pinpoint = session.settings.pinpoint != 0;
  const HeapArray<CUgraphNode> added(pinpoint ? order.size() : 0);
  if (pinpoint && !add_steps(graph, order, added)) remove_steps(added);
  const CUresult result = call();
  remove_steps(added);
  if (!ok(result)) return result;

  Graph described{.number = __atomic_add_fetch(&graph_count, 1, __ATOMIC_RELAXED)};
  for (std::uint32_t i = 0; i < order.size(); ++i) add_kernels(described, order[i], i + 1);
  const Lock lock(mutex);
  if (graphs.put(key_of(*executable), described) == nullptr) {
    graphs.clear();
    graphs.put(key_of(*executable), described);
  }
  return result;
}

channel::Launch describe_graph(CUgraphExec executable) {
  Graph graph{};
  {
    const Lock lock(mutex);
    if (const Graph* known = graphs.find(key_of(executable))) graph = *known;
  }
  channel::Launch launch{.graph = graph.number, .flags = channel::Launch::in_graph};
  if (graph.kernels == 1) {
    launch.kernel = graph.first.kernel;
    launch.geometry = graph.first.geometry;
  }
  return launch;
}

void for_each_graph_kernel(const channel::Launch& launch, std::uint32_t step,
                           void (*visit)(const channel::Launch&)) {
  const Lock lock(mutex);
  bool any = false;
  for (const Node& node : std::span(nodes).first(std::min<std::size_t>(node_count, nodes.size()))) {
    if (node.graph != launch.graph || (step != 0 && node.step != step)) continue;
    channel::Launch inner = launch;
    inner.kernel = node.kernel;
    inner.geometry = node.geometry;
    visit(inner);
    any = true;
  }
  if (!any) visit(launch);
}

}  // namespace gpudoctor::recorder
