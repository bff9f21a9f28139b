#include "recorder/graph_table.hpp"

#include <utility>

#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Launch;

struct Version {
  GraphNode node;
  Index graph;          ///< 0 while the entry is free
  std::uint64_t since;  ///< it applies to the launches after this one
  Index next;           ///< in its graph's list, or in the list of free entries
  bool enabled;
  bool device_launchable;
};

struct OldVersion {
  Version version;
  std::uint64_t until;  ///< the last launch that it applies to
};

struct Graph {
  Index number;
  GraphTraits traits;
  Index first, last;
  Index last_found;  ///< programs change nodes in order, so the next search starts here
  bool incomplete, waits, changed;
  bool summarised;    ///< `only_kernel` is up to date
  Index only_kernel;  ///< its one enabled node, if it has exactly one
};

constinit Mutex mutex;
constinit HashMap<Graph, 16384> graphs;
constinit Index graph_count = 0;
constinit std::uint32_t device_launchable_graphs = 0;
constinit channel::Table<Version, 1 << 18> current{};
constinit Index first_free = 0;
constinit std::array<OldVersion, 1 << 15> history{};
constinit std::uint64_t history_count = 0;
/// The history may have lost nodes of the launches up to this one.
constinit std::uint64_t lost_until = 0;

Version& at(Index index) { return current.items[index - 1]; }

/// Call this before a version changes or goes.
void save_to_history(Graph& graph, Version& version) {
  const std::uint64_t now = shared().launch_numbers;
  if (version.enabled && version.since != now) {
    OldVersion& oldest = history[history_count++ % history.size()];
    lost_until = std::max(lost_until, oldest.until);
    oldest = {version, now};
  }
  version.since = now;
  graph.summarised = false;
}

void append(Graph& graph, const GraphNode& node) {
  const Version version{.node = node,
                        .graph = graph.number,
                        .since = shared().launch_numbers,
                        .enabled = true,
                        .device_launchable = graph.traits.device_launchable};
  Index index = first_free;
  if (index != 0) {
    first_free = at(index).next;
    at(index) = version;
  } else {
    index = current.append(version);
  }
  graph.summarised = false;
  if (index == 0) {
    graph.incomplete = true;
    return;
  }
  (graph.last != 0 ? at(graph.last).next : graph.first) = index;
  graph.last = index;
}

template <typename Test>
void remove_nodes_if(Graph& graph, Test test) {
  graph.last = graph.last_found = 0;
  for (Index* link = &graph.first; *link != 0;) {
    const Index index = *link;
    Version& version = at(index);
    if (!test(version.node)) {
      graph.last = index;
      link = &version.next;
      continue;
    }
    save_to_history(graph, version);
    *link = version.next;
    version = {.next = first_free};
    first_free = index;
  }
}

void release(Graph& graph) {
  remove_nodes_if(graph, [](const GraphNode&) { return true; });
  if (graph.traits.device_launchable) --device_launchable_graphs;
}

Version* find_node(Graph& graph, CUgraphNode handle) {
  for (const Index start : {graph.last_found, graph.first}) {
    for (Index index = start; index != 0; index = at(index).next) {
      if (at(index).node.handle != handle) continue;
      graph.last_found = index;
      return &at(index);
    }
  }
  return nullptr;
}

void summarise(Graph& graph) {
  std::uint32_t enabled = 0;
  for (Index index = graph.first; index != 0 && enabled < 2; index = at(index).next) {
    if (!at(index).enabled) continue;
    ++enabled;
    graph.only_kernel = index;
  }
  if (enabled != 1 || graph.incomplete) graph.only_kernel = 0;
  graph.summarised = true;
}

template <typename Change>
void with_graph(CUgraphExec executable, Change change) {
  const Lock lock(mutex);
  if (Graph* graph = graphs.find(key_of(executable))) change(*graph);
}

}  // namespace

Launch launch_of_node(Launch launch, const GraphNode& node) {
  launch.kernel = node.kernel;
  launch.geometry = node.geometry;
  if (node.stack != 0) launch.replay_stack = std::exchange(launch.stack, node.stack);
  launch.flags &= ~Launch::unknown_nodes;
  if (node.kernel == 0) launch.flags |= Launch::unknown_nodes;
  return launch;
}

Index add_graph(CUgraphExec executable, GraphTraits traits) {
  const Lock lock(mutex);
  if (Graph* old = graphs.find(key_of(executable))) release(*old);
  const bool added =
      graphs.put(key_of(executable), {.number = ++graph_count, .traits = traits}) != nullptr;
  if (added && traits.device_launchable) ++device_launchable_graphs;
  if (!added && traits.device_launchable) note_loss(channel::unseen_launches);
  return graph_count;
}

bool was_changed(CUgraphExec executable) {
  bool changed = true;
  with_graph(executable, [&](const Graph& graph) { changed = graph.changed; });
  return changed;
}

GraphTraits traits_of(CUgraphExec executable) {
  GraphTraits traits{};
  with_graph(executable, [&](const Graph& graph) { traits = graph.traits; });
  return traits;
}

void remove_graph(CUgraphExec executable) {
  with_graph(executable, [&](Graph& graph) {
    release(graph);
    graphs.erase(key_of(executable));
  });
}

void forget_graphs(Index context) {
  const Lock lock(mutex);
  graphs.erase_if([&](Graph& graph) {
    if (graph.traits.context != context) return false;
    release(graph);
    return true;
  });
}

void add_node(CUgraphExec executable, const GraphNode& node) {
  with_graph(executable, [&](Graph& graph) { append(graph, node); });
}

void note_waiting_node(CUgraphExec executable) {
  with_graph(executable, [](Graph& graph) { graph.waits = true; });
}

void change_node(CUgraphExec executable, CUgraphNode handle, Index kernel,
                 const channel::Geometry& geometry) {
  with_graph(executable, [&](Graph& graph) {
    graph.changed = true;
    Version* version = find_node(graph, handle);
    if (version == nullptr) {
      append(graph, {.handle = handle, .kernel = kernel, .geometry = geometry});
    } else if (version->node.kernel != kernel || version->node.geometry != geometry) {
      save_to_history(graph, *version);
      if (version->node.kernel != kernel) version->node.stack = 0;
      version->node.kernel = kernel;
      version->node.geometry = geometry;
    }
  });
}

void enable_node(CUgraphExec executable, CUgraphNode handle, bool enabled) {
  with_graph(executable, [&](Graph& graph) {
    graph.changed = true;
    Version* version = find_node(graph, handle);
    if (version == nullptr || version->enabled == enabled) return;
    save_to_history(graph, *version);
    version->enabled = enabled;
  });
}

std::uint32_t remove_nodes_in(CUgraphExec executable, CUgraphNode top) {
  std::uint32_t step = 0;
  with_graph(executable, [&](Graph& graph) {
    graph.changed = true;
    remove_nodes_if(graph, [&](const GraphNode& node) {
      if (node.top == top) step = node.step;
      return node.top == top;
    });
  });
  return step;
}

Launch describe_graph(CUgraphExec executable) {
  Launch launch{.flags = Launch::in_graph | Launch::unknown_nodes};
  with_graph(executable, [&](Graph& graph) {
    if (!graph.summarised) summarise(graph);
    launch.graph = graph.number;
    if (!graph.incomplete) launch.flags = Launch::in_graph;
    if (graph.waits || device_launchable_graphs > (graph.traits.device_launchable ? 1U : 0U))
      launch.flags |= Launch::inexact_time;
    if (graph.only_kernel == 0) return;
    launch.kernel = at(graph.only_kernel).node.kernel;
    launch.geometry = at(graph.only_kernel).node.geometry;
  });
  return launch;
}

void for_each_graph_kernel(const Launch& launch, std::uint32_t step, void (*visit)(const Launch&)) {
  const Lock lock(mutex);
  const auto for_each_version = [&](auto use) {
    for (const Version& version : current.all()) {
      if (version.enabled) use(version);
    }
    for (const OldVersion& old :
         std::span(history).first(std::min<std::size_t>(history_count, history.size()))) {
      if (old.until >= launch.number) use(old.version);
    }
  };
  bool any = false;
  for_each_version([&](const Version& version) {
    const bool other_step = step != 0 && version.node.step != 0 && version.node.step != step;
    if (version.graph != launch.graph || version.since >= launch.number || other_step) return;
    visit(launch_of_node(launch, version.node));
    any = true;
  });
  if ((launch.flags & Launch::unknown_nodes) != 0 || lost_until >= launch.number) {
    visit(launch_of_node(launch, {}));
  } else if (!any) {
    // A copy or a fill can fault too.
    Launch without_kernel = launch;
    without_kernel.kernel = 0;
    without_kernel.geometry = {};
    visit(without_kernel);
  }
  // Only a kernel that runs in a graph can launch a graph. No call tells us whether it does.
  for_each_version([&](const Version& version) {
    if (!version.device_launchable || version.graph == launch.graph) return;
    Launch child = launch_of_node(launch, version.node);
    child.flags |= Launch::device_launched;
    visit(child);
  });
}

}  // namespace gpudoctor::recorder
