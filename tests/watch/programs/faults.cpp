#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <thread>
#include <vector>

#include "program.hpp"

namespace watch_programs {
namespace {

/// All the launches are queued before any of them runs.
template <class... Arguments>
void among_innocents(const char* name, Arguments... values) {
  const Gate gate;
  launch_innocents(37);
  auto* culprit = kernel(name);
  void* arguments[] = {&values...};
  blame_next_line();
  cuLaunchKernel(culprit, 37, 5, 1, 96, 1, 1, 0, nullptr, arguments, nullptr);
  launch_innocents(80);
  gate.open();
  finish();
}

void illegal_address() {
  start();
  among_innocents(blur, wild_address, 1);
}

void misaligned_address() {
  start();
  among_innocents(blur, allocate(64) + 1, 1);
}

void assertion(int holds) {
  start();
  among_innocents("_Z12assert_indexi", holds);
}

void fault_with(CUresult code) {
  start();
  among_innocents(faulty, code);
}

void after_many_launches() {
  start();
  launch_innocents(70000);
  finish();
  among_innocents(blur, wild_address, 1);
}

void second_launch_of_a_kernel() {
  start();
  auto* function = kernel(blur);
  check(launch(function, nullptr, allocate(64), 16));
  CUdeviceptr address = wild_address;
  int count = 1;
  void* arguments[] = {&address, &count};
  blame_next_line();
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  finish();
}

[[gnu::always_inline]] inline void launch_inlined(CUfunction function, void** arguments) {
  blame_next_line();
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

/// The lambda's code lies outside this function, though its debug information lies inside.
void inlined_in_a_lambda() {
  start();
  void (*volatile work)() = [] {
    CUdeviceptr address = wild_address;
    int count = 1;
    void* arguments[] = {&address, &count};
    launch_inlined(kernel(blur), arguments);
    finish();
  };
  work();
}

/// The innermost line is in a standard header, so only the inlining leads back to ours.
void through_a_header_in_a_lambda() {
  start();
  void (*volatile work)() = []() __attribute__((flatten)) {
    CUdeviceptr address = wild_address;
    int count = 1;
    void* values[] = {&address, &count};
    auto* function = kernel(blur);
    blame_next_line();
    std::invoke(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, values, nullptr);
    finish();
  };
  work();
}

/// As the runtime starts lazily: it makes the call, and sets a context up only if that fails.
void after_a_lazy_start(CUresult (*attempt)()) {
  check(cuInit(0));
  require(attempt() == CUDA_ERROR_INVALID_CONTEXT);
  start();
  check(attempt());
}

CUresult wrapped_call() { return cuCtxSynchronize(); }

CUresult unwrapped_call() {
  CUevent event = nullptr;
  return cuEventCreate(&event, 0);
}

/// What ctypes and programs from before CUDA 11 call.
void after_an_unversioned_reset() {
  start();
  launch_innocents(3);
  finish();
  check(
      reinterpret_cast<CUresult (*)(CUdevice)>(dlsym(RTLD_DEFAULT, "cuDevicePrimaryCtxReset"))(0));
  illegal_address();
}

void from_a_library() {
  start();
  CUlibrary library = nullptr;
  CUkernel handle = nullptr;
  check(cuLibraryLoadData(&library, ".version 8.0", nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cuLibraryGetKernel(&handle, library, blur));
  launch(reinterpret_cast<CUfunction>(handle), nullptr, wild_address, 1);
  finish();
}

void cooperative() {
  start();
  CUdeviceptr address = wild_address;
  int count = 1;
  void* arguments[] = {&address, &count};
  launch_innocents(2);
  cuLaunchCooperativeKernel(kernel(blur), 8, 1, 1, 32, 1, 1, 0, nullptr, arguments);
  finish();
}

void beside_a_busy_stream() {
  start();
  const Gate never_opened(new_stream());
  launch(kernel(blur), new_stream(), wild_address, 1);
  finish();
}

void beside_a_slow_stream() {
  start();
  launch(kernel(sleeper), new_stream(), 300);
  launch(kernel(blur), new_stream(), wild_address, 1);
  finish();
}

void beside_an_idle_stream() {
  start();
  auto* idle = new_stream();
  launch_innocents(5, idle);
  check(cuStreamSynchronize(idle));
  launch(kernel(blur), new_stream(), wild_address, 1);
  finish();
}

void beside_a_waiting_stream() {
  start();
  auto* failing = new_stream();
  auto* waiting = new_stream();
  CUevent done = nullptr;
  check(cuEventCreate(&done, 0));
  const Gate gate(failing);
  check(launch(kernel(blur), failing, wild_address, 1));
  check(cuEventRecord(done, failing));
  check(cuStreamWaitEvent(waiting, done, 0));
  launch_innocents(5, waiting);
  gate.open();
  finish();
}

void before_a_blocking_stream() {
  start();
  CUstream blocking = nullptr;
  check(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  const Gate gate;
  check(launch(kernel(blur), nullptr, wild_address, 1));
  launch_innocents(5, blocking);
  gate.open();
  finish();
}

/// The launches are few enough to get a marker each while the gate holds the stream.
void threads_sharing_a_stream() {
  auto* context = start();
  auto* stream = new_stream();
  const Gate gate(stream);
  std::vector<std::thread> threads(4);
  for (auto& thread : threads) {
    thread = std::thread([=, faults = &thread == &threads[2]] {
      check(cuCtxSetCurrent(context));
      launch_innocents(7, stream);
      if (faults) launch(kernel(blur), stream, wild_address, 1);
      launch_innocents(7, stream);
    });
  }
  for (auto& thread : threads) thread.join();
  gate.open();
  finish();
}

void beside_a_busy_context() {
  start();
  const Gate never_opened;
  CUcontext second = nullptr;
  check(create_context(&second));
  launch(kernel(blur), nullptr, wild_address, 1);
  finish();
}

void in_a_captured_graph() {
  start();
  auto* stream = new_stream();
  auto* culprit = kernel(blur);
  auto* before = kernel(innocent);
  auto* after = kernel(sleeper);
  run_graph(capture(stream,
                    [&] {
                      launch(before, stream);
                      launch(culprit, stream, wild_address, 1);
                      launch(after, stream, 0);
                    }),
            stream);
}

void in_a_built_graph() {
  start();
  CUdeviceptr address = wild_address;
  int count = 1;
  void* arguments[] = {&address, &count};
  CUgraph graph = nullptr;
  CUgraphNode last = nullptr;
  check(cuGraphCreate(&graph, 0));
  for (const char* name : {innocent, blur, reader}) {
    const CUDA_KERNEL_NODE_PARAMS node{kernel(name), 264, 1, 1, 128, 1, 1, 0, arguments};
    auto* const previous = last;
    check(cuGraphAddKernelNode(&last, graph, &previous, previous != nullptr ? 1 : 0, &node));
  }
  run_graph(graph, new_stream());
}

void with_device_runtime(const char* name) {
  start();
  launch(kernel(name, ".version 8.0, device runtime"), nullptr, CUDA_ERROR_ILLEGAL_ADDRESS);
  finish();
}

void after_an_old_launch() {
  start();
  check(call_by_name("cuLaunchGrid", kernel(innocent), 1, 1));
  launch(kernel(blur), nullptr, wild_address, 1);
  finish();
}

/// The context dies, and the program does not notice for a while.
void stopped_by(int code) {
  start();
  const Gate gate;
  check(launch(kernel(faulty), nullptr, code));
  launch_innocents(2);
  gate.open();
  std::this_thread::sleep_for(std::chrono::milliseconds(1800));
  finish();
}

CUstream late_fault() {
  start();
  auto* stream = new_stream();
  check(launch(kernel(sleeper), stream, 1000));
  check(launch(kernel(blur), stream, wild_address, 1));
  return stream;
}

void late_fault_before_a_reset() {
  late_fault();
  check(cuDevicePrimaryCtxReset(0));
}

void in_child(void (*work)()) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  require(waitpid(child, nullptr, 0) == child);
}

void fork_after_init(void (*work)()) {
  start();
  in_child(work);
  launch_innocents(1);
  finish();
}

void allocate_in_vain() { allocate(64); }

void then(void (*end)()) {
  start();
  launch(kernel(blur), nullptr, wild_address, 1);
  cuCtxSynchronize();
  end();
}

}  // namespace

Cases fault_cases() {
  return {{"illegal-address", illegal_address},
          {"misaligned-address", misaligned_address},
          {"assert-fails", [] { assertion(0); }},
          {"assert-holds", [] { assertion(1); }},
          {"launch-failure", [] { fault_with(CUDA_ERROR_LAUNCH_FAILED); }},
          {"timeout", [] { fault_with(CUDA_ERROR_LAUNCH_TIMEOUT); }},
          {"after-many-launches", after_many_launches},
          {"second-launch", second_launch_of_a_kernel},
          {"inlined-in-lambda", inlined_in_a_lambda},
          {"header-in-lambda", through_a_header_in_a_lambda},
          {"lazy-start-wrapped", [] { after_a_lazy_start(wrapped_call); }},
          {"lazy-start-unwrapped", [] { after_a_lazy_start(unwrapped_call); }},
          {"unversioned-reset", after_an_unversioned_reset},
          {"library-kernel", from_a_library},
          {"cooperative", cooperative},
          {"busy-stream", beside_a_busy_stream},
          {"slow-stream", beside_a_slow_stream},
          {"idle-stream", beside_an_idle_stream},
          {"waiting-stream", beside_a_waiting_stream},
          {"blocking-stream", before_a_blocking_stream},
          {"shared-stream", threads_sharing_a_stream},
          {"busy-context", beside_a_busy_context},
          {"captured-graph", in_a_captured_graph},
          {"built-graph", in_a_built_graph},
          {"child-kernel", [] { with_device_runtime("_Z6parenti"); }},
          {"beside-a-parent", [] { with_device_runtime(faulty); }},
          {"old-launch", after_an_old_launch},
          {"stopped-by-214", [] { stopped_by(214); }},
          {"stopped-by-220", [] { stopped_by(220); }},
          {"stopped-by-226", [] { stopped_by(226); }},
          {"stopped-by-810", [] { stopped_by(810); }},
          {"stopped-by-911", [] { stopped_by(911); }},
          {"late-fault", [] { late_fault(); }},
          {"late-fault-destroyed-stream", [] { check(cuStreamDestroy(late_fault())); }},
          {"late-fault-then-reset", late_fault_before_a_reset},
          {"child-fault", [] { in_child(illegal_address); }},
          {"fork-and-allocate", [] { fork_after_init(allocate_in_vain); }},
          {"fork-and-idle", [] { fork_after_init([] {}); }},
          {"fault-then-killed", [] { then([] { raise(SIGKILL); }); }},
          {"fault-then-exit-zero", [] { then([] { _exit(0); }); }}};
}

}  // namespace watch_programs
