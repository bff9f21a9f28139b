#include "program.hpp"

extern "C" CUdeviceptr allocate_from_pool(std::size_t bytes);

namespace watch_programs {
namespace {

using Allocator = CUdeviceptr (*)(std::size_t bytes);

constexpr std::size_t gibibyte = 1024 * mebibyte;

CUdeviceptr pitched(std::size_t bytes) {
  CUdeviceptr address = 0;
  std::size_t pitch = 0;
  check(cuMemAllocPitch(&address, &pitch, 2048, bytes / 2048, 4));
  return address;
}

CUdeviceptr managed(std::size_t bytes) {
  CUdeviceptr address = 0;
  check(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
  return address;
}

CUdeviceptr stream_ordered(std::size_t bytes) {
  CUdeviceptr address = 0;
  check(cuMemAllocAsync(&address, bytes, nullptr));
  return address;
}

CUdeviceptr physical(std::size_t bytes) {
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle handle = 0;
  check(cuMemCreate(&handle, bytes, &properties, 0));
  return handle;
}

CUarray flat_array(std::size_t bytes) {
  const CUDA_ARRAY_DESCRIPTOR shape{16384, bytes / 65536, CU_AD_FORMAT_FLOAT, 1};
  CUarray array = nullptr;
  check(cuArrayCreate(&array, &shape));
  return array;
}

void leak_arrays() {
  start();
  for (int step = 0; step < 200; ++step) flat_array(gibibyte);
}

void leak_mipmaps() {
  start();
  const CUDA_ARRAY3D_DESCRIPTOR shape{1024, 1024, 256, CU_AD_FORMAT_FLOAT, 1};
  CUmipmappedArray array = nullptr;
  for (int step = 0; step < 200; ++step) check(cuMipmappedArrayCreate(&array, &shape, 3));
}

void create_and_destroy_arrays() {
  start();
  for (int step = 0; step < 200; ++step) check(cuArrayDestroy(flat_array(gibibyte)));
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cuMemGetInfo(&free, &total));
  return free;
}

void request(std::size_t bytes) {
  start();
  allocate(bytes);
}

void leak_beside_sound_sites() {
  start();
  allocate(2 * gibibyte);
  for (int step = 0; step < 200; ++step) {
    const auto scratch = allocate(4096);
    CUdeviceptr leaked = 0;
    blame_next_line();
    check(cuMemAlloc(&leaked, gibibyte));
    check(cuMemFree(scratch));
  }
}

void leak(Allocator allocator) {
  start();
  for (int step = 0; step < 200; ++step) allocator(gibibyte);
}

void allocate_and_free() {
  start();
  for (int step = 0; step < 200; ++step) check(cuMemFree(allocate(gibibyte)));
}

void make_contexts(int count, bool destroy) {
  check(cuInit(0));
  for (int round = 0; round < count; ++round) {
    CUcontext context = nullptr;
    check(create_context(&context));
    check(cuMemFree(allocate(80)));
    if (destroy) check(cuCtxDestroy(context));
  }
}

void fragmented_pool() {
  start();
  allocate(79 * gibibyte);
  CUdeviceptr address = 0;
  require(cuMemAlloc(&address, 2 * gibibyte) == CUDA_ERROR_OUT_OF_MEMORY);
  std::fputs(
      "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total "
      "capacity of 80.00 GiB of which 512.00 MiB is free. Including non-PyTorch memory, this "
      "process has 79.50 GiB memory in use. Of the allocated memory 49.00 GiB is allocated by "
      "PyTorch, and 30.00 GiB is reserved by PyTorch but unallocated.\n",
      stderr);
  std::exit(1);
}

void touch(const char* name, Allocator allocator, int allocated, int touched) {
  start();
  launch_innocents(2);
  launch(kernel(name), nullptr, allocator(allocated * sizeof(float)), touched);
  launch_innocents(2);
  finish();
}

void use_after_free(std::size_t bytes, bool allocate_again) {
  start();
  auto address = allocate(bytes);
  check(cuMemFree(address));
  if (allocate_again) address = allocate(bytes);
  launch(kernel(blur), nullptr, address, 4);
  finish();
}

void stale_pointer_to_reused_memory() {
  start();
  const auto stale = allocate(4096);
  check(cuMemFree(stale));
  allocate(4096);
  launch(kernel(blur), nullptr, stale, 4);
  finish();
}

enum class Use { range, range_then_stale, range_then_fault, end_alone };

/// The double puts the second buffer right behind the first, as the driver does.
void use_end_pointer(Use use) {
  start();
  constexpr std::size_t bytes = 4 * mebibyte;
  const auto begin = allocate(bytes);
  const auto end = allocate(bytes);
  require(end == begin + bytes);
  check(cuMemFree(end));
  auto* range = kernel("_Z5rangePfS_i");
  if (use != Use::end_alone) {
    for (int round = 0; round < 20; ++round)
      launch(range, nullptr, begin + 512, end, use == Use::range_then_fault ? 700 : 0);
  }
  if (use == Use::range_then_stale) launch(kernel(reader), nullptr, end, 0);
  if (use == Use::end_alone) launch(kernel(blur), nullptr, end, 1);
  finish();
}

void rdma_capable() {
  start();
  int capable = 0;
  check(cuPointerGetAttribute(&capable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
                              allocate(4096)));
  require(capable == 1);
}

void free_in_stream_order() {
  start();
  const Gate gate;
  const auto address = stream_ordered(4 * mebibyte);
  check(launch(kernel(blur), nullptr, address, 4));
  check(cuMemFreeAsync(address, nullptr));
  gate.open();
  finish();
}

void free_while_in_use() {
  start();
  const auto address = allocate(4096);
  check(launch(kernel(sleeper), nullptr, 50));
  check(launch(kernel(blur), nullptr, address, 4));
  check(cuMemFree(address));
  finish();
}

void every_kind() {
  start();
  for (const Allocator allocator : {allocate, pitched, managed, stream_ordered}) {
    const auto address = allocator(4096);
    check(launch(kernel(blur), nullptr, address, 1024));
    float last = 0;
    check(cuMemcpyDtoH(&last, address + 4092, sizeof last));
    require(last == 1);
    check(cuMemFree(address));
  }
}

void address_range() {
  start();
  const auto address = allocate(4096);
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  check(cuMemGetAddressRange(&base, &bytes, address + 100));
  require(base == address && bytes == 4096);
}

void freed_with_the_context() {
  start();
  const auto before = free_bytes();
  CUcontext context = nullptr;
  check(create_context(&context));
  allocate(gibibyte);
  check(cuCtxDestroy(context));
  require(free_bytes() == before);
}

void many_small_buffers() {
  start();
  for (int buffer = 0; buffer < 3000; ++buffer) allocate(64);
  allocate(gibibyte);
}

void peer_access() {
  auto* owner = start(0);
  const auto earlier = allocate(4096);
  auto* peer = start(1);
  check(cuCtxEnablePeerAccess(owner, 0));
  check(cuCtxSetCurrent(owner));
  const auto later = allocate(4096);
  check(cuCtxSetCurrent(peer));
  for (const auto address : {earlier, later}) check(launch(kernel(blur), nullptr, address, 1024));
  finish();
}

}  // namespace

Cases memory_cases() {
  return {{"request-100-gib", [] { request(100 * gibibyte); }},
          {"request-30-gib", [] { request(30 * gibibyte); }},
          {"request-negative", [] { request(static_cast<std::size_t>(-1794967296LL * 4)); }},
          {"leak", leak_beside_sound_sites},
          {"leak-pitched", [] { leak(pitched); }},
          {"leak-stream-ordered", [] { leak(stream_ordered); }},
          {"leak-mapped", [] { leak(physical); }},
          {"leak-arrays", leak_arrays},
          {"leak-mipmaps", leak_mipmaps},
          {"arrays-destroyed", create_and_destroy_arrays},
          {"five-gib-array",
           [] {
             start();
             flat_array(5 * gibibyte);
           }},
          {"end-pointer", [] { use_end_pointer(Use::range); }},
          {"end-pointer-then-stale", [] { use_end_pointer(Use::range_then_stale); }},
          {"end-pointer-and-fault", [] { use_end_pointer(Use::range_then_fault); }},
          {"freed-behind-a-live-buffer", [] { use_end_pointer(Use::end_alone); }},
          {"pytorch-pool",
           [] {
             start();
             require(allocate_from_pool(4096) != 0);
           }},
          {"odd-bytes", [] { request(1001); }},
          {"rdma-capable", rdma_capable},
          {"allocate-and-free", allocate_and_free},
          {"contexts-leaked", [] { make_contexts(20, false); }},
          {"contexts-destroyed", [] { make_contexts(20, true); }},
          {"fragmented-pool", fragmented_pool},
          {"write-one-past", [] { touch(blur, allocate, 1024, 1025); }},
          {"write-one-past-odd", [] { touch(blur, allocate, 1001, 1002); }},
          {"write-one-past-pitched", [] { touch(blur, pitched, 1024, 1025); }},
          {"write-to-the-end-odd", [] { touch(blur, allocate, 1001, 1001); }},
          {"read-one-past", [] { touch(reader, allocate, 1024, 1025); }},
          {"freed-large", [] { use_after_free(4 * mebibyte, false); }},
          {"freed-small", [] { use_after_free(4096, false); }},
          {"freed-and-allocated-again", [] { use_after_free(4096, true); }},
          {"freed-and-reused", stale_pointer_to_reused_memory},
          {"free-in-stream-order", free_in_stream_order},
          {"free-while-in-use", free_while_in_use},
          {"every-kind", every_kind},
          {"address-range", address_range},
          {"freed-with-context", freed_with_the_context},
          {"many-small-buffers", many_small_buffers},
          {"peer-access", peer_access}};
}

}  // namespace watch_programs
