#pragma once

#include <cstdint>
#include <optional>

#include "recorder/session.hpp"

// A graph keeps the addresses that its kernels were given, and does not keep the buffers alive.
// This table notices a buffer that is freed while a graph still uses it.

namespace gpudoctor::recorder {

/// The first tensor in a block of PyTorch's pool has the same address as the driver's buffer.
enum class Layer : std::uint8_t { buffer, tensor };

struct GraphArgument {
  Index graph, kernel, stack;
  channel::Geometry geometry;
  channel::Buffer buffer;
};

/// Only the latest graph is kept for each buffer.
void add_graph_argument(const GraphArgument& argument);
bool is_graph_argument(std::uint64_t address);

void note_buffer_freed(std::uint64_t address, Layer layer, Index stack);
/// A buffer of the same size in the place of a freed one may be meant to replace it. A pool reuses
/// addresses all the time, so a tensor must also come from the same stack.
void note_buffer_made(std::uint64_t address, Layer layer, std::uint64_t bytes, Index stack);

/// Returns each freed argument of the graph once.
std::optional<GraphArgument> take_freed_argument(Index graph);

}  // namespace gpudoctor::recorder
