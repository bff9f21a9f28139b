#include <cuda.h>

#include <array>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "torch.hpp"

// What the Python package of the double calls: a pool with a limit, and a tape of operations.

namespace {

using torch::autograd::Node;

constexpr c10::Device gpu{1, 0};

std::size_t allocated = 0;
std::size_t limit = SIZE_MAX;
std::uintptr_t next_address = std::uintptr_t{1} << 44;
std::vector<std::shared_ptr<Node>> tape;

Node& record() {
  Node& node = *tape.emplace_back(std::make_shared<Node>());
  node.sequence_number = at::sequence_number::get_and_increment();
  node.thread = at::RecordFunction::currentThreadId();
  return node;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void torch_set_limit(std::size_t bytes) { limit = bytes; }
std::size_t torch_allocated() { return allocated; }

/// Gives the tensor this address, or with 0 one that no kernel may touch. Returns 0 past the limit.
std::uintptr_t torch_allocate(std::int64_t bytes, std::uintptr_t address, int needs_gradient) {
  if (needs_gradient != 0) record().apply = [] {};
  if (allocated + bytes > limit) {
    c10::reportOutOfMemoryToProfiler(bytes, allocated, allocated, gpu);
    return 0;
  }
  if (address == 0) address = next_address += bytes;
  allocated += bytes;
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(address), bytes, allocated, allocated,
                                   gpu);
  return address;
}

void torch_free(void* address, std::int64_t bytes) {
  allocated -= bytes;
  c10::reportMemoryUsageToProfiler(address, -bytes, allocated, allocated, gpu);
}

void torch_record_kernel(CUfunction kernel, int argument) {
  record().apply = [=]() mutable {
    if (argument < 0) throw std::runtime_error("the gradient failed");
    std::array<void*, 1> arguments{&argument};
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr);
  };
}

void torch_record_function(void (*function)()) { record().apply = function; }

/// Returns whether the pass succeeded.
int torch_backward(int on_this_thread) {
  torch::autograd::Engine engine;
  auto task = std::make_shared<torch::autograd::GraphTask>();
  auto nodes = std::exchange(tape, {});
  int succeeded = *engine.execute_with_graph_task(task, nullptr, {});
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  const auto run = [&] {
    cuCtxSetCurrent(context);
    torch::autograd::InputBuffer inputs;
    try {
      while (!nodes.empty()) {
        engine.evaluate_function(task, nodes.back().get(), inputs, nullptr);
        nodes.pop_back();
      }
    } catch (const std::runtime_error&) {
      succeeded = 0;
    }
  };
  on_this_thread != 0 ? run() : std::thread(run).join();
  return succeeded;
}
}
#pragma GCC visibility pop
