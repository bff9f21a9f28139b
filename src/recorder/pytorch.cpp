#include <cstdint>

#include "recorder/autograd.hpp"
#include "recorder/call.hpp"
#include "recorder/devices.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/interposed.hpp"
#include "recorder/tensors.hpp"

// The functions of PyTorch that the recorder exports, and passes on. A C++ symbol holds the types
// of its parameters, so a version with another signature never calls ours.

#define GPUDOCTOR_REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define GPUDOCTOR_REPORT_SHORTAGE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"
#define GPUDOCTOR_NEXT_NUMBER "_ZN2at15sequence_number17get_and_incrementEv"
#define GPUDOCTOR_EXECUTE_TASK                                                              \
  "_ZN5torch8autograd6Engine23execute_with_graph_taskERKSt10shared_ptrINS0_9GraphTaskEES2_" \
  "INS0_4NodeEEONS0_11InputBufferE"
#define GPUDOCTOR_EVALUATE_NODE                                                             \
  "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4Node" \
  "ERNS0_11InputBufferERKS2_INS0_10ReadyQueueEE"

namespace gpudoctor::recorder {

/// c10::Device
struct TorchDevice {
  static constexpr std::int8_t cuda = 1;

  std::int8_t type;
  std::int8_t index;
};

/// Stands for a smart pointer. Like one, it cannot be copied as bytes, so it is returned in memory.
struct Future {
  Future(const Future&) = delete;
  Future(Future&&) = delete;

  void* pointer;
};

#pragma GCC visibility push(default)
void report_usage(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                  TorchDevice device) asm(GPUDOCTOR_REPORT_USAGE);
void report_shortage(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                     TorchDevice device) asm(GPUDOCTOR_REPORT_SHORTAGE);
std::uint64_t next_number() asm(GPUDOCTOR_NEXT_NUMBER);
Future execute_task(void* engine, void* const* task, void* root,
                    void* inputs) asm(GPUDOCTOR_EXECUTE_TASK);
void evaluate_node(void* engine, void* const* task, void* node, void* inputs,
                   void* queue) asm(GPUDOCTOR_EVALUATE_NODE);
#pragma GCC visibility pop

namespace {

constinit Interposed usage_function(GPUDOCTOR_REPORT_USAGE);
constinit Interposed shortage_function(GPUDOCTOR_REPORT_SHORTAGE);
constinit Interposed number_function(GPUDOCTOR_NEXT_NUMBER);
constinit Interposed task_function(GPUDOCTOR_EXECUTE_TASK);
constinit Interposed node_function(GPUDOCTOR_EVALUATE_NODE);
constinit Interposed thread_function("_ZN2at14RecordFunction15currentThreadIdEv");

/// PyTorch also runs without CUDA, and in the forked workers of a data loader.
bool is_recording() {
  return session.channel.load(std::memory_order_acquire) != nullptr && !session.forked_after_init;
}

}  // namespace

void report_usage(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                  TorchDevice device) {
  if (device.type == TorchDevice::cuda && is_recording()) {
    const auto key = reinterpret_cast<std::uintptr_t>(address);
    bytes > 0 ? add_tensor(key, bytes, device.index, python_stack(), reserved) : remove_tensor(key);
  }
  usage_function.real(report_usage, __builtin_return_address(0))(address, bytes, allocated,
                                                                 reserved, device);
}

void report_shortage(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                     TorchDevice device) {
  if (device.type == TorchDevice::cuda && is_recording() && !this_thread.inside) {
    this_thread.inside = true;
    FailureDetails details = shortage(device_index(device.index), bytes);
    details.by_pool = true;
    details.pool_allocated_bytes = allocated;
    details.pool_reserved_bytes = reserved;
    this_thread.driver_message[0] = 0;
    record_failure("PyTorch's allocator", CUDA_ERROR_OUT_OF_MEMORY, details);
    this_thread.inside = false;
  }
  shortage_function.real(report_shortage, __builtin_return_address(0))(bytes, allocated, reserved,
                                                                       device);
}

/// Autograd calls this for each operation that it records.
std::uint64_t next_number() {
  static constinit thread_local std::uint64_t thread = 0;
  void* caller = __builtin_return_address(0);
  const std::uint64_t number = number_function.real(next_number, caller)();
  if (!is_recording()) return number;
  if (thread == 0) {
    const auto current_thread = reinterpret_cast<std::uint64_t (*)()>(thread_function.find(caller));
    if (current_thread == nullptr) return number;
    thread = current_thread();
  }
  note_forward_operation(thread, number);
  return number;
}

Future execute_task(void* engine, void* const* task, void* root, void* inputs) {
  if (is_recording()) note_backward_call(*task);
  return task_function.real(execute_task, __builtin_return_address(0))(engine, task, root, inputs);
}

void evaluate_node(void* engine, void* const* task, void* node, void* inputs, void* queue) {
  const auto real = node_function.real(evaluate_node, __builtin_return_address(0));
  if (!is_recording()) return real(engine, task, node, inputs, queue);
  const BackwardLink outer = exchange_link(link_for_node(*task, node));
  real(engine, task, node, inputs, queue);
  exchange_link(outer);
}

}  // namespace gpudoctor::recorder
