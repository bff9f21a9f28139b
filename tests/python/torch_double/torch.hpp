#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

// The functions of PyTorch that the recorder passes on, with the same symbols.

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
};

void reportMemoryUsageToProfiler(void* address, std::int64_t bytes, std::size_t allocated,
                                 std::size_t reserved, Device device);
void reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                                 Device device);

}  // namespace c10

namespace at {

struct RecordFunction {
  static std::uint64_t currentThreadId();
};

namespace sequence_number {
std::uint64_t get_and_increment();
}

}  // namespace at

namespace torch::autograd {

struct GraphTask {};
struct InputBuffer {};
struct ReadyQueue {};

struct Node : std::enable_shared_from_this<Node> {
  virtual ~Node() = default;

  std::uint64_t sequence_number = 0;
  std::uint64_t topological_number = 0;
  bool has_parent = false;
  std::uint64_t thread = 0;
  std::function<void()> apply;
};

struct Engine {
  std::shared_ptr<int> execute_with_graph_task(const std::shared_ptr<GraphTask>& task,
                                               std::shared_ptr<Node> root, InputBuffer&& inputs);
  void evaluate_function(std::shared_ptr<GraphTask>& task, Node* node, InputBuffer& inputs,
                         const std::shared_ptr<ReadyQueue>& queue);
};

}  // namespace torch::autograd

/// How many reports of memory have arrived.
extern "C" int torch_reports();
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
