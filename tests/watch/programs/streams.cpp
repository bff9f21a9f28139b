#include <unistd.h>

#include <thread>
#include <utility>

#include "program.hpp"

// Streams that are held or deep, and work on them that is not a kernel.

namespace watch_programs {
namespace {

using namespace std::chrono_literals;

/// Launches two kernels in turn, so that no launch repeats the one before.
class TwoKernels {
 public:
  void launch_next(CUstream stream) {
    launch(++count_ % 2 == 0 ? first_ : second_, stream, buffer_, 1);
  }

 private:
  CUfunction first_ = kernel(innocent);
  CUfunction second_ = kernel(reader);
  CUdeviceptr buffer_ = allocate(4096);
  int count_ = 0;
};

/// Without the alarm, a full queue would block the program for ever.
template <class Step>
void behind_a_gate(CUstream stream, int steps, Step step) {
  alarm(20);
  const Gate gate(stream);
  for (int index = 0; index < steps; ++index) step();
  gate.open();
  finish();
}

void hold(CUstream stream, int work_ahead_ms) {
  TwoKernels kernels;
  for (int round = 0; round < 3; ++round) {
    if (work_ahead_ms != 0) check(launch(kernel(sleeper), stream, work_ahead_ms));
    behind_a_gate(stream, 900, [&] { kernels.launch_next(stream); });
  }
}

/// The same launch first ends by itself in a deep queue, and then holds the stream.
void hold_after_a_warm_up() {
  start();
  alarm(20);
  const std::array functions{kernel(sleeper), kernel("_Z11sleep_againi")};
  for (int round = 0; round < 4; ++round) {
    const bool warms_up = round < 3;
    if (!warms_up) finish();
    const Gate gate;
    if (warms_up) gate.open();
    for (int index = 0; index < (warms_up ? 100 : 900); ++index)
      launch(functions.at(index % 2), nullptr, warms_up ? 1 : 0);
    gate.open();
  }
  finish();
}

void hold_with_events() {
  start();
  TwoKernels kernels;
  CUevent event = nullptr;
  check(cuEventCreate(&event, 0));
  behind_a_gate(nullptr, 450, [&] {
    kernels.launch_next(nullptr);
    check(cuEventRecord(event, nullptr));
  });
}

void hold_two_streams() {
  start();
  TwoKernels kernels;
  auto* first = new_stream();
  auto* second = new_stream();
  CUevent event = nullptr;
  check(cuEventCreate(&event, 0));
  behind_a_gate(first, 900, [&, waits = false]() mutable {
    if (!std::exchange(waits, true)) {
      check(cuEventRecord(event, first));
      check(cuStreamWaitEvent(second, event, 0));
    }
    kernels.launch_next(first);
    kernels.launch_next(second);
  });
}

void hold_with_odd_buffer() {
  start();
  auto* function = kernel(blur);
  const auto buffer = allocate(1001 * sizeof(float));
  behind_a_gate(nullptr, 800, [&] { check(launch(function, nullptr, buffer, 1001)); });
}

/// These launches fit only without markers. Another thread opens the gate if they do not.
void fill_the_queue() {
  start();
  TwoKernels kernels;
  const Gate gate;
  std::thread([gate] {
    std::this_thread::sleep_for(2s);
    std::puts("blocked");
    gate.open();
  }).detach();
  for (int index = 0; index < 1010; ++index) kernels.launch_next(nullptr);
  gate.open();
  finish();
}

void fault_in_a_moving_queue() {
  start();
  const std::array functions{kernel(sleeper), kernel("_Z11sleep_againi")};
  auto* culprit = kernel(blur);
  for (int index = 0; index < 700; ++index) {
    if (index == 600) launch(culprit, nullptr, wild_address, 1);
    launch(functions.at(index % 2), nullptr, 1);
  }
  finish();
}

void fault_in_a_held_queue() {
  start();
  TwoKernels kernels;
  auto* culprit = kernel(blur);
  behind_a_gate(nullptr, 700, [&, index = 0]() mutable {
    if (++index == 600) launch(culprit, nullptr, wild_address, 1);
    kernels.launch_next(nullptr);
  });
}

void fault_after_a_held_queue() {
  start();
  hold(nullptr, 0);
  launch_innocents(3);
  launch(kernel(blur), nullptr, wild_address, 1);
  launch_innocents(3);
  finish();
}

void between_two_kernels(void (*slow_work)(CUstream)) {
  start();
  auto* stream = new_stream();
  auto* function = kernel(innocent);
  check(launch(function, stream));
  slow_work(stream);
  check(launch(function, stream));
  finish();
}

void host_function(CUstream stream) {
  const CUhostFn function = [](void*) { std::this_thread::sleep_for(1500ms); };
  check(call_by_name("cuLaunchHostFunc_v2", stream, function, nullptr, 0U));
}

void array_copy(CUstream stream) {
  static const std::array<char, 1500> source{};
  const CUDA_ARRAY_DESCRIPTOR shape{4096, 0, CU_AD_FORMAT_FLOAT, 1};
  CUarray array = nullptr;
  check(cuArrayCreate(&array, &shape));
  check(cuMemcpyHtoAAsync(array, 0, source.data(), source.size(), stream));
}

void context_wait(CUstream /*stream*/) {
  auto* other = new_stream();
  CUcontext context = nullptr;
  CUevent event = nullptr;
  check(cuCtxGetCurrent(&context));
  check(cuEventCreate(&event, 0));
  check(cuLaunchHostFunc(other, [](void*) { std::this_thread::sleep_for(1500ms); }, nullptr));
  check(cuEventRecord(event, other));
  check(call_by_name("cuCtxWaitEvent", context, event));
}

void require_no_extra_nodes(CUstream stream, TwoKernels& kernels) {
  for (int index = 0; index < 3; ++index) kernels.launch_next(stream);
  CUgraph graph = nullptr;
  std::size_t nodes = 0;
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphGetNodes(graph, nullptr, &nodes));
  require(nodes == 3);
}

void recapture() {
  start();
  TwoKernels kernels;
  auto* stream = new_stream();
  auto* graph = capture(stream, [&] {
    for (int index = 0; index < 3; ++index) kernels.launch_next(stream);
  });
  check(call_by_name("cuStreamBeginRecaptureToGraph", stream, CU_STREAM_CAPTURE_MODE_GLOBAL, graph,
                     nullptr, nullptr));
  require_no_extra_nodes(stream, kernels);
}

void capture_after_an_unknown_one() {
  start();
  TwoKernels kernels;
  auto* stream = new_stream();
  CUgraph empty = nullptr;
  check(call_by_name("cuStreamBeginCapture_v99", stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  check(cuStreamEndCapture(stream, &empty));
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  require_no_extra_nodes(stream, kernels);
}

void capture_for_graphics() {
  start();
  TwoKernels kernels;
  auto* stream = new_stream();
  check(call_by_name("cuStreamBeginCaptureToCig", stream, nullptr));
  for (int index = 0; index < 3; ++index) kernels.launch_next(stream);
  check(call_by_name("cuStreamEndCaptureToCig", stream));
}

void exit_during(int kernel_ms) {
  start();
  check(launch(kernel(sleeper), nullptr, kernel_ms));
}

}  // namespace

Cases stream_cases() {
  return {{"held",
           [] {
             start();
             hold(new_stream(), 0);
           }},
          {"held-per-thread",
           [] {
             start();
             hold(CU_STREAM_PER_THREAD, 0);
           }},
          {"held-behind-work",
           [] {
             start();
             hold(nullptr, 10);
           }},
          {"held-after-warm-up", hold_after_a_warm_up},
          {"held-with-events", hold_with_events},
          {"held-two-streams", hold_two_streams},
          {"held-with-odd-buffer", hold_with_odd_buffer},
          {"full-queue", fill_the_queue},
          {"moving-queue", fault_in_a_moving_queue},
          {"held-queue", fault_in_a_held_queue},
          {"after-a-held-queue", fault_after_a_held_queue},
          {"host-function", [] { between_two_kernels(host_function); }},
          {"array-copy", [] { between_two_kernels(array_copy); }},
          {"context-wait", [] { between_two_kernels(context_wait); }},
          {"recapture", recapture},
          {"unknown-capture", capture_after_an_unknown_one},
          {"graphics-capture", capture_for_graphics},
          {"exit-during-short-kernel", [] { exit_during(700); }},
          {"exit-during-long-kernel", [] { exit_during(60000); }}};
}

}  // namespace watch_programs
