#include <cuda.h>

#include <chrono>
#include <thread>

#include "program.hpp"

namespace gpu_suite {
namespace {

constexpr std::size_t page_bytes = 2 * mebibyte;
constexpr CUdeviceptr far_away = CUdeviceptr{1} << 40;

constexpr const char* kernels = R"(
.target sm_50
.address_size 64
.visible .entry store_seven(.param .u64 target) {
  .reg .u64 %address;
  .reg .u32 %value;
  ld.param.u64 %address, [target];
  mov.u32 %value, 7;
  st.global.u32 [%address], %value;
  ret;
}
.visible .entry bystander() {
  ret;
}
)";

void check(CUresult result, int line = __builtin_LINE()) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "status %d on line %d\n", static_cast<int>(result), line);
  std::exit(1);
}

CUcontext new_context() {
  CUcontext context = nullptr;
  check(cuInit(0));
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&context, nullptr, 0, 0));
#else
  check(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

CUfunction load(const char* name, const std::string& ptx_version = "7.0") {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuModuleLoadData(&module, (".version " + ptx_version + kernels).c_str()));
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

void store_at(CUdeviceptr address) {
  auto* bystander = load("bystander");
  auto* store = load("store_seven");
  void* arguments[] = {&address};
  check(cuLaunchKernel(bystander, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  check(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuLaunchKernel(bystander, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  check(cuCtxSynchronize());
}

void store_and_verify(CUdeviceptr address) {
  store_at(address);
  int value = 0;
  check(cuMemcpyDtoH(&value, address, sizeof value));
  require(value == 7, "the kernel ran");
}

CUdeviceptr plain_word() {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, 4));
  return address;
}

/// The page after it is reserved and not mapped.
CUdeviceptr map(std::size_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  check(cuMemCreate(&handle, bytes, &properties, 0));
  check(cuMemAddressReserve(&address, bytes + page_bytes, 0, 0, 0));
  check(cuMemMap(address, bytes, 0, handle, 0));
  check(cuMemSetAccess(address, bytes, &access, 1));
  check(cuMemRelease(handle));
  return address;
}

void healthy() {
  for (int round = 0; round < 2; ++round) {
    auto* context = new_context();
    store_and_verify(plain_word());
    const auto mapping = map(page_bytes);
    store_and_verify(mapping);
    check(cuMemUnmap(mapping, page_bytes));
    check(cuCtxDestroy(context));
  }
}

void fault_in_second_context() {
  new_context();
  store_and_verify(plain_word());
  new_context();
  store_at(plain_word() + far_away);
}

void leak_contexts(int count) {
  for (int round = 0; round < count; ++round) {
    new_context();
    const auto word = plain_word();
    store_and_verify(word);
    check(cuMemFree(word));
  }
}

void leak_mappings() {
  new_context();
  for (int step = 0; step < 100; ++step) map(64 * mebibyte);
}

void past_a_mapping() {
  new_context();
  store_at(map(page_bytes) + page_bytes);
}

void thread_without_context() {
  new_context();
  CUresult result = CUDA_SUCCESS;
  std::thread([&] {
    CUdeviceptr address = 0;
    result = cuMemAlloc(&address, 4);
  }).join();
  check(result);
}

void between_two_kernels(void (*slow_work)(CUcontext, CUstream)) {
  auto* context = new_context();
  auto* bystander = load("bystander");
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuLaunchKernel(bystander, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  slow_work(context, stream);
  check(cuLaunchKernel(bystander, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  check(cuCtxSynchronize());
}

void host_function(CUcontext /*context*/, CUstream stream) {
  const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); };
  check(cuLaunchHostFunc(stream, nap, nullptr));
}

void context_wait([[maybe_unused]] CUcontext context, CUstream /*stream*/) {
  skip_unless(CUDA_VERSION >= 12050, "CUDA 12.5");
#if CUDA_VERSION >= 12050
  CUstream other = nullptr;
  CUevent event = nullptr;
  check(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  check(cuEventCreate(&event, 0));
  host_function(context, other);
  check(cuEventRecord(event, other));
  check(cuCtxWaitEvent(context, event));
#endif
}

void array_copies(CUcontext /*context*/, CUstream stream) {
  const CUDA_ARRAY_DESCRIPTOR shape{131072, 0, CU_AD_FORMAT_FLOAT, 4};
  CUarray array = nullptr;
  void* source = nullptr;
  check(cuArrayCreate(&array, &shape));
  check(cuMemAllocHost(&source, page_bytes));
  for (int copy = 0; copy < 8000; ++copy)
    check(cuMemcpyHtoAAsync(array, 0, source, page_bytes, stream));
}

void rdma_capable() {
  new_context();
  int supported = 0;
  check(cuDeviceGetAttribute(&supported,
                             CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, 0));
  skip_unless(supported != 0, "GPUDirect RDMA");
  CUdeviceptr address = 0;
  int capable = 0;
  check(cuMemAlloc(&address, page_bytes));
  check(cuPointerGetAttribute(&capable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, address));
  require(capable != 0, "a network card can reach the buffer");
}

void ptx_from_the_future() {
  new_context();
  load("bystander", "99.9");
}

}  // namespace
}  // namespace gpu_suite

int main(int argc, char** argv) {
  using namespace gpu_suite;
  return run_case({{"healthy", healthy},
                   {"second-context-fault", fault_in_second_context},
                   {"past-a-mapping", past_a_mapping},
                   {"five-contexts", [] { leak_contexts(5); }},
                   {"endless-contexts", [] { leak_contexts(40); }},
                   {"leak-mapped", leak_mappings},
                   {"host-function", [] { between_two_kernels(host_function); }},
                   {"context-wait", [] { between_two_kernels(context_wait); }},
                   {"array-copies", [] { between_two_kernels(array_copies); }},
                   {"rdma-capable", rdma_capable},
                   {"no-context", thread_without_context},
                   {"future-ptx", ptx_from_the_future}},
                  argc, argv);
}
