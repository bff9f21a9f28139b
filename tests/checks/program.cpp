#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

#include "watch/programs/program.hpp"

// Cases for `watch --why wrong`. A second argument, "fixed", adds the wait that a case lacks. The
// tests find a line by the comment at its end.

namespace {

using namespace watch_programs;

/// The grid of `launch` has one thread for each.
constexpr int elements = 264 * 128;
constexpr std::size_t bytes = elements * sizeof(float);

bool fixed = false;

float* pinned(std::size_t size) {
  void* address = nullptr;
  check(cuMemAllocHost(&address, size));
  return static_cast<float*>(address);
}

void wait_for(CUstream earlier, CUstream later) {
  CUevent event = nullptr;
  check(cuEventCreate(&event, 0));
  check(cuEventRecord(event, earlier));
  check(cuStreamWaitEvent(later, event, 0));
}

/// The race is always won, because the writer has long ended.
void two_kernels() {
  CUstream producer = new_stream();
  CUstream consumer = new_stream();
  const CUdeviceptr data = allocate(bytes);  // shared
  launch(kernel(blur), producer, data, 1);   // produces
  usleep(50'000);
  if (fixed) wait_for(producer, consumer);
  launch(kernel(reader), consumer, data, 1);  // consumes
}

void fill_on_default_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, fixed ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING));
  const CUdeviceptr data = allocate(64);
  check(cuMemsetD8Async(data, 0, 64, nullptr));  // clears
  launch(kernel(blur), stream, data, 1);
}

void read_before_copy_ends() {
  CUstream stream = new_stream();
  const CUdeviceptr data = allocate(bytes);
  float* result = pinned(bytes);
  launch(kernel(blur), stream, data, elements);
  check(cuMemcpyDtoHAsync(result, data, bytes, stream));  // downloads
  usleep(50'000);
  if (fixed) check(cuStreamSynchronize(stream));
  std::cout << "result " << result[5] << '\n';  // reads early
}

void chunks() {
  constexpr int parts = 4;
  const CUdeviceptr data = allocate(parts * bytes);
  float* host = pinned(parts * bytes);
  std::array<CUstream, parts> streams{};
  for (std::size_t part = 0; part < parts; ++part) {
    CUstream stream = streams.at(part) = new_stream();
    check(cuMemcpyHtoDAsync(data + part * bytes, host + part * elements, bytes, stream));
    launch(kernel(blur), stream, data, 0);
    check(cuMemcpyDtoHAsync(host + part * elements, data + part * bytes, bytes, stream));
  }
  for (std::size_t part = 0; part < parts; ++part) {
    while (cuStreamQuery(streams.at(part)) != CUDA_SUCCESS) usleep(100);
    require(host[part * elements] == 0);
  }
}

void chunks_on_wrong_stream() {
  CUstream copies = new_stream();
  CUstream kernels = new_stream();
  const CUdeviceptr data = allocate(4 * bytes);
  const float* host = pinned(bytes);
  for (std::size_t part = 0; part < 4; ++part) {
    check(cuMemcpyHtoDAsync(data + part * bytes, host, bytes, copies));  // uploads
    if (fixed) wait_for(copies, kernels);
    launch(kernel(reader), kernels, data + part * bytes, elements);
  }
}

/// The default stream also waits for a blocking stream that has been destroyed.
void destroyed_stream() {
  CUstream first = nullptr;
  check(cuStreamCreate(&first, fixed ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING));
  const CUdeviceptr data = allocate(bytes);
  launch(kernel(blur), first, data, elements);
  usleep(50'000);
  check(cuStreamDestroy(first));
  launch_innocents(1, new_stream());
  check(cuMemcpyDtoH(pinned(bytes), data, bytes));
}

void many_streams() {
  for (int turn = 0; turn < 200; ++turn) {
    CUstream stream = new_stream();
    launch_innocents(1, stream);
    check(cuStreamSynchronize(stream));
    check(cuStreamDestroy(stream));
  }
}

void two_readers() {
  const CUdeviceptr data = allocate(bytes);
  launch(kernel(blur), nullptr, data, elements);
  finish();
  for (int turn = 0; turn < 2; ++turn) launch(kernel(reader), new_stream(), data, elements);
}

/// As with a histogram that two streams add to.
void small_shared_output() {
  const CUdeviceptr data = allocate(1024);
  check(cuMemsetD8(data, 0, 1024));
  finish();
  for (int turn = 0; turn < 2; ++turn) launch(kernel(blur), new_stream(), data, 1);
}

void overrun() { launch(kernel(blur), nullptr, allocate(4096), 1100); }

void one_launch() {
  const CUdeviceptr data = allocate(4096);  // allocates
  std::cout << "address " << std::hex << std::showbase << data << '\n';
  launch(kernel(blur), nullptr, data, 1);  // launches
}

/// As in PyTorch's reductions, the buffer comes after many pairs of integers.
void buffer_in_struct() {
  std::array<std::uint64_t, 128> argument{};
  argument.fill(0x1'0000'0001);
  argument.back() = allocate(4096);  // fills the struct
  std::cout << "address " << std::hex << std::showbase << argument.back() << '\n';
  launch(kernel("reduce"), nullptr, argument);
}

void address_used_again() {
  const CUdeviceptr first = allocate(4096);
  launch(kernel(blur), nullptr, first, 1);
  finish();
  check(cuMemFree(first));
  const CUdeviceptr second = allocate(4000);  // allocates again
  require(second == first);
  std::cout << "address " << std::hex << std::showbase << second << '\n';
  launch(kernel(blur), nullptr, second, 1);  // launches again
}

void library_launch() { launch(kernel("_ZN3cub10DeviceScanIiEEvv"), nullptr); }

template <int Count>
void long_loop() {
  launch_innocents(Count);
  launch(kernel(blur), nullptr, allocate(4096), 1);
}

void reads_input() {
  std::string word;
  std::cin >> word;
  launch_innocents(1);
}

bool has_run_before() {
  const bool has = access("has-run", F_OK) == 0;
  std::ofstream("has-run") << 1;
  return has;
}

void skips_work_on_rerun() { launch_innocents(has_run_before() ? 1 : 100); }

void fails_on_rerun() {
  launch_innocents(1);
  require(!has_run_before());
}

void is_interrupted_on_rerun() {
  launch_innocents(1);
  if (!has_run_before()) return;
  kill(getppid(), SIGINT);
  raise(SIGINT);
}

/// The real tool hangs inside the launch whose errors it has logged.
void hangs_under_initcheck() {
  const CUdeviceptr data = allocate(4096);  // allocates before the hang
  std::cout << "address " << std::hex << std::showbase << data << '\n' << std::flush;
  const char* tool = std::getenv("SANITIZER_TOOL");
  if (tool != nullptr && std::string_view(tool) == "initcheck") {
    std::ofstream("pid") << getpid();
    std::thread([gate = Gate()] {
      sleep(250);
      std::ofstream("was-not-stopped") << 1;
      gate.open();
    }).detach();
    setenv("CUDA_DOUBLE_LAUNCHES_WAIT", "1", 1);
    close(STDOUT_FILENO);
  }
  launch(kernel(blur), nullptr, data, 1);  // hangs
}

void prints_setting() {
  launch_innocents(1);
  std::cout << std::getenv("PRINTED") << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const Cases cases{{"two-kernels", two_kernels},
                    {"fill-on-default-stream", fill_on_default_stream},
                    {"read-before-copy-ends", read_before_copy_ends},
                    {"chunks", chunks},
                    {"chunks-on-wrong-stream", chunks_on_wrong_stream},
                    {"destroyed-stream", destroyed_stream},
                    {"many-streams", many_streams},
                    {"two-readers", two_readers},
                    {"small-shared-output", small_shared_output},
                    {"overrun", overrun},
                    {"one-launch", one_launch},
                    {"buffer-in-struct", buffer_in_struct},
                    {"address-used-again", address_used_again},
                    {"library-launch", library_launch},
                    {"long-loop", long_loop<3000>},
                    {"longer-loop", long_loop<12000>},
                    {"reads-input", reads_input},
                    {"skips-work-on-rerun", skips_work_on_rerun},
                    {"fails-on-rerun", fails_on_rerun},
                    {"is-interrupted-on-rerun", is_interrupted_on_rerun},
                    {"hangs-under-initcheck", hangs_under_initcheck},
                    {"prints-setting", prints_setting}};
  require(argc > 1 && cases.contains(argv[1]));
  fixed = argc > 2;
  std::ofstream("runs", std::ios::app) << "run\n";
  start();
  cases.at(argv[1])();
  finish();
}
