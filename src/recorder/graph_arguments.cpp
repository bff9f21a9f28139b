#include "recorder/graph_arguments.hpp"

#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

struct Freed {
  Index graph;
  std::uint64_t address;
};

constinit Mutex mutex;
constinit HashMap<Index, 1 << 16> by_address;
constinit channel::Table<GraphArgument, 1 << 15> arguments{};
constinit std::array<Freed, 128> freed{};
constinit std::atomic<std::uint64_t> freed_count = 0;

bool is_empty() { return arguments.count.load(std::memory_order_relaxed) == 0; }

GraphArgument* find(std::uint64_t address) {
  const Index* index = by_address.find(address);
  return index != nullptr ? arguments.find(*index) : nullptr;
}

GraphArgument* find(std::uint64_t address, Layer layer) {
  GraphArgument* argument = find(address);
  const bool same =
      argument != nullptr && (argument->buffer.is_tensor != 0) == (layer == Layer::tensor);
  return same ? argument : nullptr;
}

}  // namespace

void add_graph_argument(const GraphArgument& argument) {
  const Lock lock(mutex);
  if (GraphArgument* known = find(argument.buffer.address)) {
    const bool surer = known->buffer.inside_struct > argument.buffer.inside_struct;
    if (known->graph != argument.graph || surer) *known = argument;
    return;
  }
  if (arguments.size() == arguments.capacity) {
    by_address.clear();
    arguments.count = 0;
  }
  by_address.put(argument.buffer.address, arguments.append(argument));
}

bool is_graph_argument(std::uint64_t address) {
  if (is_empty()) return false;
  const Lock lock(mutex);
  return find(address) != nullptr;
}

void note_buffer_freed(std::uint64_t address, Layer layer, Index stack) {
  if (is_empty()) return;
  const Lock lock(mutex);
  GraphArgument* argument = find(address, layer);
  if (argument == nullptr || argument->graph == 0 || argument->buffer.freed != 0) return;
  argument->buffer.freed = 1;
  argument->buffer.freed_stack = stack;
  freed[freed_count++ % freed.size()] = {argument->graph, address};
}

void note_buffer_made(std::uint64_t address, Layer layer, std::uint64_t bytes, Index stack) {
  if (freed_count.load(std::memory_order_relaxed) == 0) return;
  const Lock lock(mutex);
  GraphArgument* argument = find(address, layer);
  if (argument != nullptr && argument->buffer.bytes == bytes &&
      (layer == Layer::buffer || argument->buffer.stack == stack))
    argument->buffer.freed = 0;
}

std::optional<GraphArgument> take_freed_argument(Index graph) {
  if (graph == 0 || freed_count.load(std::memory_order_relaxed) == 0) return {};
  const Lock lock(mutex);
  for (Freed& entry : freed) {
    if (entry.graph != graph) continue;
    entry.graph = 0;
    GraphArgument* argument = find(entry.address);
    if (argument == nullptr || argument->graph != graph || argument->buffer.freed == 0) continue;
    argument->graph = 0;
    return *argument;
  }
  return {};
}

}  // namespace gpudoctor::recorder
