#include "recorder/graph_origins.hpp"

#include <cstring>

#include "recorder/allocations.hpp"
#include "recorder/graph_arguments.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/kernels.hpp"
#include "recorder/mutex.hpp"
#include "recorder/python_stack.hpp"
#include "recorder/tensors.hpp"

namespace gpudoctor::recorder {
namespace {

struct Captured {
  Index kernel, stack;
};

constinit Mutex mutex;
/// An entry outlives its node, so its kernel must match too.
constinit HashMap<Captured, 1 << 17> by_node;

/// torch.compile frees the buffers of its graphs on purpose, and keeps their addresses reserved.
bool manages_its_buffers(Index stack) {
  return any_frame(channel::python_part(stack), [](Index, const channel::PythonFrame& frame) {
    return std::strstr(text_of(frame.file), "/torch/_inductor/") != nullptr;
  });
}

/// A tensor that was made during a capture lies in a pool that the graph keeps.
std::optional<channel::Buffer> buffer_starting_at(CUdeviceptr address) {
  if (const auto tensor = find_tensor(address)) {
    if (tensor->made_in_capture) return {};
    return channel::Buffer{.number = 1,
                           .address = address,
                           .bytes = tensor->bytes,
                           .stack = channel::join_stacks(0, tensor->stack),
                           .is_tensor = 1};
  }
  const auto allocation = find_allocation(address);
  if (!allocation) return {};
  return channel::Buffer{.number = allocation->number,
                         .address = address,
                         .bytes = allocation->bytes,
                         .stack = allocation->stack,
                         .guarded = allocation->guarded};
}

CUdeviceptr word_at(std::span<const char> bytes, std::size_t position) {
  CUdeviceptr value = 0;
  std::memcpy(&value, &bytes[position * sizeof value], sizeof value);
  return value;
}

struct ArgumentReader {
  GraphArgument argument;
  CUdeviceptr end_of_last_buffer = 0;

  void operator()(std::size_t position, std::span<const char> bytes) {
    constexpr std::size_t longest_array = 8;
    const std::size_t words = bytes.size() / sizeof(CUdeviceptr);
    // An array of pointers has no padding in which an old address could linger.
    bool only_pointers = words <= longest_array;
    for (std::size_t i = 0; only_pointers && i < words; ++i)
      only_pointers = may_be_pointer(word_at(bytes, i));
    for (std::size_t i = 0; i < words; ++i) {
      const CUdeviceptr address = word_at(bytes, i);
      const auto buffer = may_be_pointer(address) ? buffer_starting_at(address) : std::nullopt;
      // The end of a range is often the start of another buffer.
      if (!buffer || address == end_of_last_buffer) continue;
      if (buffer->is_tensor == 0) end_of_last_buffer = address + buffer->bytes;
      argument.buffer = *buffer;
      argument.buffer.position = static_cast<std::uint8_t>(position + 1);
      argument.buffer.inside_struct = only_pointers ? 0 : 1;
      add_graph_argument(argument);
    }
  }
};

}  // namespace

void note_captured_launch(CUstream stream, const channel::Launch& launch) {
  CUstreamCaptureStatus status{};
  const CUgraphNode* last_nodes = nullptr;
  std::size_t count = 0;
  if (!ok(driver.capture_info(stream, &status, nullptr, nullptr, &last_nodes, &count)) ||
      status != CU_STREAM_CAPTURE_STATUS_ACTIVE || count != 1)
    return;
  const Lock lock(mutex);
  if (by_node.put(key_of(*last_nodes), {launch.kernel, launch.stack}) != nullptr) return;
  by_node.clear();
  by_node.put(key_of(*last_nodes), {launch.kernel, launch.stack});
}

Index capture_stack_of(CUgraphNode node, Index kernel) {
  const Lock lock(mutex);
  const Captured* known = by_node.find(key_of(node));
  return known != nullptr && known->kernel == kernel ? known->stack : 0;
}

void note_node_arguments(Index graph, const GraphNode& node, CUfunction function,
                         const CUDA_KERNEL_NODE_PARAMS_v2& parameters) {
  if (manages_its_buffers(node.stack)) return;
  ArgumentReader reader{{graph, node.kernel, node.stack, node.geometry}};
  const auto arguments = arguments_of(function, parameters.kernelParams, parameters.extra);
  for (std::size_t i = 0; i < arguments.size(); ++i) reader(i, arguments[i]);
}

void check_graph_arguments(CUgraphExec executable, const channel::Launch& launch) {
  while (const auto argument = take_freed_argument(launch.graph)) {
    if (was_changed(executable)) continue;
    const GraphNode node{
        .kernel = argument->kernel, .geometry = argument->geometry, .stack = argument->stack};
    add_stale_launch({.launch = launch_of_node(launch, node), .buffers = {argument->buffer}});
  }
}

}  // namespace gpudoctor::recorder
