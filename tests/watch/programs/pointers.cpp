#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <vector>

#include "libraries.hpp"
#include "program.hpp"

// Host pointers on the device, device pointers on the host, bad copies and refused library calls.

namespace watch_programs {
namespace {

template <class Pointee>
Pointee* on_host(CUdeviceptr address) {
  return reinterpret_cast<Pointee*>(address);
}

/// The double's buffers are host memory, so this one is made unreadable, as a real one is.
float* unreadable_buffer() {
  auto* buffer = on_host<float>(allocate(2 * mebibyte));
  const std::size_t into_page = reinterpret_cast<std::size_t>(buffer) % 4096;
  require(into_page == 0 && mprotect(buffer, 2 * mebibyte, PROT_NONE) == 0);
  return buffer;
}

void fault_with_argument(const char* name, void* pointer, int number) {
  std::array<void*, 2> arguments{static_cast<void*>(&pointer), &number};
  auto* function = kernel(name);
  blame_next_line();
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr);
  finish();
}

void pass_host_memory() {
  start();
  std::vector<float> host(64);
  fault_with_argument(blur, host.data(), 1);
}

/// The kernel faults for a reason of its own.
void fault_beside(bool registered) {
  start();
  std::vector<float> host(4096);
  void* pinned = host.data();
  check(registered ? cuMemHostRegister(pinned, host.size() * sizeof(float), 0)
                   : cuMemAllocHost(&pinned, 64));
  check(launch(kernel("_Z5rangePfS_i"), nullptr, pinned, pinned, CUDA_ERROR_ILLEGAL_ADDRESS));
  if (registered) cuMemHostUnregister(pinned);
  finish();
}

void read_on_host() {
  start();
  const volatile float* buffer = unreadable_buffer();
  blame_next_line();
  require(buffer[3] == 0);
}

void say_and_exit(int /*signal*/) {
  std::fputs("handled\n", stderr);
  _exit(9);
}

void read_with_handler(bool set_first) {
  if (set_first) std::signal(SIGSEGV, say_and_exit);
  start();
  if (!set_first) require(std::signal(SIGSEGV, say_and_exit) == SIG_DFL);
  // Such a child resets its handlers in memory that it shares with us.
  if (vfork() == 0) {  // NOLINT(*vfork*,bugprone-unsafe-functions): the case under test
    std::signal(SIGSEGV, SIG_DFL);  // NOLINT(*vfork*,*Vfork*)
    _exit(0);
  }
  wait(nullptr);
  std::array<char, 4096> copy{};
  const void* volatile buffer = unreadable_buffer();
  const volatile std::size_t bytes = copy.size();
  blame_next_line();
  std::memcpy(copy.data(), buffer, bytes);
  require(copy[0] == 0);
}

void recover_from_own_fault() {
  start();
  allocate(64);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  action.sa_sigaction = [](int, siginfo_t* info, void*) { mprotect(info->si_addr, 1, PROT_WRITE); };
  struct sigaction old{};
  require(sigaction(SIGSEGV, &action, &old) == 0 && old.sa_handler == SIG_DFL &&
          (old.sa_flags & SA_SIGINFO) == 0);
  require(sigaction(SIGSEGV, nullptr, &old) == 0 && old.sa_sigaction == action.sa_sigaction);
  *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  require(sigaction(SIGSEGV, nullptr, &old) == 0 && old.sa_handler == SIG_DFL);
}

/// The first handler is set past the recorder, and each calls the one before it.
void chain_handlers() {
  static struct sigaction before_first{};
  static struct sigaction before_second{};
  static int calls = 0;
  std::signal(SIGSEGV, [](int) { ++calls; });
  start();
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
    before_first.sa_sigaction(number, info, context);
  };
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  reinterpret_cast<decltype(&sigaction)>(dlsym(libc, "sigaction"))(SIGSEGV, &action, &before_first);
  action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
    before_second.sa_sigaction(number, info, context);
  };
  sigaction(SIGSEGV, &action, &before_second);
  std::raise(SIGSEGV);
  require(calls == 1);
}

void copy_into(std::size_t buffer_bytes, std::size_t offset, std::size_t bytes) {
  start();
  const std::vector<char> host(bytes);
  const CUdeviceptr buffer = allocate(buffer_bytes);
  blame_next_line();
  cuMemcpyHtoD(buffer + offset, host.data(), bytes);
}

void copy_behind_the_end() {
  start();
  const std::vector<char> host(64);
  const CUdeviceptr buffer = allocate(4 * mebibyte);
  // The double's buffers lie among the host's, and a real one is followed by reserved addresses.
  const CUdeviceptr behind = buffer + 4 * mebibyte;
  require(mprotect(on_host<void>(behind), 4096, PROT_NONE) == 0);
  blame_next_line();
  cuMemcpyHtoD(behind, host.data(), 64);
  mprotect(on_host<void>(behind), 4096, PROT_READ | PROT_WRITE);
}

void make_two_bad_copies() {
  start();
  const std::vector<char> host(16384);
  const CUdeviceptr first = allocate(4096);
  const CUdeviceptr second = allocate(8);
  blame_next_line();
  cuMemcpyHtoD(first, host.data(), 16384);
  require(cuMemcpyHtoD(second, host.data(), 56) != CUDA_SUCCESS);
}

void copy_the_wrong_way() {
  start();
  const std::vector<char> host(64);
  const CUdeviceptr buffer = allocate(64);
  blame_next_line();
  cuMemcpyDtoH(on_host<void>(buffer), reinterpret_cast<CUdeviceptr>(host.data()), 64);
}

void copy_from_freed() {
  start();
  std::vector<char> host(64);
  const CUdeviceptr buffer = allocate(4 * mebibyte);
  check(cuMemFree(buffer));
  require(mprotect(on_host<void>(buffer), 4 * mebibyte, PROT_NONE) == 0);
  blame_next_line();
  cuMemcpyDtoHAsync(host.data(), buffer, 64, nullptr);
}

void fill_words() {
  start();
  const CUdeviceptr buffer = allocate(4096);
  blame_next_line();
  require(cuMemsetD32(buffer, 0, 4096) != CUDA_SUCCESS);
}

void copy_rows(std::size_t pitch) {
  start();
  const std::vector<char> host(4096);
  auto* buffer = on_host<void>(allocate(4096));
  blame_next_line();
  const int status = cudaMemcpy2D(buffer, 64, host.data(), pitch, 64, 64, 1);
  require(status == (pitch < 64 ? 12 : 0));
}

void multiply(BlasHandle handle, int m, const float* alpha, float* c, int ldc) {
  const auto* a = on_host<float>(allocate(4096));
  blame_next_line();
  cublasSgemm_v2(&handle, 0, 1, m, 8, 16, alpha, a, m, a, 8, a, c, ldc);
  finish();
}

void multiply_with(int m, int ldc, bool on_device) {
  start();
  const float one = 1;
  std::vector<float> host(1024);
  multiply({13}, m, &one, on_device ? on_host<float>(allocate(4096)) : host.data(), ldc);
}

void use_two_versions() {
  multiply_with(1, 1, true);
  require(dlsym(RTLD_DEFAULT, "cublasDgemm_v2") == nullptr);
  for (const int scope : {RTLD_GLOBAL, RTLD_LOCAL}) {
    void* plug_in = dlopen("libolder_blas_user.so", RTLD_NOW | scope);
    require(plug_in != nullptr);
    int status = -1;
    reinterpret_cast<void (*)(int*)>(dlsym(plug_in, "multiply"))(&status);
    require(status == 0 && dlclose(plug_in) == 0);
  }
}

void sleep_in(unsigned blocks, int others) {
  start();
  launch_innocents(others);
  int ms = 2500;
  void* argument = &ms;
  check(cuLaunchKernel(kernel(sleeper), blocks, 1, 1, 1024, 1, 1, 0, nullptr, &argument, nullptr));
  finish();
}

}  // namespace

Cases pointer_cases() {
  return {
      {"host-argument", pass_host_memory},
      {"fault-beside-pinned", [] { fault_beside(false); }},
      {"fault-beside-registered", [] { fault_beside(true); }},
      {"null-argument", [] { start(), fault_with_argument(blur, nullptr, 1); }},
      {"read-on-host", read_on_host},
      {"handler-set-first", [] { read_with_handler(true); }},
      {"handler-set-later", [] { read_with_handler(false); }},
      {"recover-from-own-fault", recover_from_own_fault},
      {"chain-handlers", chain_handlers},
      {"sent-segmentation-fault", [] { start(), std::raise(SIGSEGV); }},
      {"copy-elements-for-bytes", [] { copy_into(4096, 0, 16384); }},
      {"copy-into-pointer", [] { copy_into(8, 0, 56); }},
      {"copy-past-offset", [] { copy_into(4096, 3072, 2048); }},
      {"copy-behind-the-end", copy_behind_the_end},
      {"two-bad-copies", make_two_bad_copies},
      {"copy-that-fits", [] { copy_into(4096, 2048, 2048); }},
      {"copy-the-wrong-way", copy_the_wrong_way},
      {"copy-from-freed", copy_from_freed},
      {"fill-words", fill_words},
      {"copy-narrow-rows", [] { copy_rows(16); }},
      {"copy-rows", [] { copy_rows(64); }},
      {"gemm-short-ldc", [] { multiply_with(32, 8, true); }},
      {"gemm-host-matrix", [] { multiply_with(1, 1, false); }},
      {"gemm-device-alpha", [] { start(), multiply({13}, 32, unreadable_buffer(), nullptr, 32); }},
      {"gemm-two-versions", use_two_versions},
      {"too-many-blocks", [] { sleep_in(265, 0); }},
      {"resident-blocks", [] { sleep_in(264, 0); }},
      {"slow-among-others", [] { sleep_in(264, 5); }}};
}

}  // namespace watch_programs
