#include <atomic>

#include "torch.hpp"

// These are in a library of their own, so that every call to them goes through the loader.

namespace {

std::atomic<int> reports = 0;
std::atomic<std::uint64_t> threads = 0;

}  // namespace

int torch_reports() { return reports; }

void c10::reportMemoryUsageToProfiler(void*, std::int64_t, std::size_t, std::size_t, Device) {
  ++reports;
}

void c10::reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device) { ++reports; }

std::uint64_t at::RecordFunction::currentThreadId() {
  thread_local const std::uint64_t id = ++threads;
  return id;
}

std::uint64_t at::sequence_number::get_and_increment() {
  thread_local std::uint64_t next = 0;
  return next++;
}

namespace torch::autograd {

// NOLINTBEGIN(performance-unnecessary-value-param): the symbol depends on it
std::shared_ptr<int> Engine::execute_with_graph_task(const std::shared_ptr<GraphTask>&,
                                                     std::shared_ptr<Node>, InputBuffer&&) {
  return std::make_shared<int>(1);
}
// NOLINTEND(performance-unnecessary-value-param)

void Engine::evaluate_function(std::shared_ptr<GraphTask>&, Node* node, InputBuffer&,
                               const std::shared_ptr<ReadyQueue>&) {
  node->apply();
}

}  // namespace torch::autograd
