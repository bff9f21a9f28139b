#include "runtime.cuh"

namespace gpu_suite {
namespace {

using Allocator = float* (*)(std::size_t bytes);

float* plain(std::size_t bytes) {
  float* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return data;
}

float* pitched(std::size_t bytes) {
  constexpr std::size_t row_bytes = 2048;
  float* data = nullptr;
  std::size_t pitch = 0;
  check(cudaMallocPitch(&data, &pitch, row_bytes, bytes / row_bytes));
  require(pitch == row_bytes, "rows need no padding");
  return data;
}

float* managed(std::size_t bytes) {
  float* data = nullptr;
  check(cudaMallocManaged(&data, bytes));
  return data;
}

float* stream_ordered(std::size_t bytes) {
  float* data = nullptr;
  check(cudaMallocAsync(&data, bytes, nullptr));
  return data;
}

void write_at(Allocator allocate, int count, long long index) {
  float* data = allocate(count * sizeof(float));
  blame_next_line();
  scatter<<<1, 1>>>(data, index);
  finish();
}

void read_one_past() {
  float* data = zeroed_floats();
  float* result = zeroed_floats(4);
  blame_next_line();
  gather<<<1, 1>>>(data, elements, result);
  finish();
}

void use_after_free(Allocator allocate, std::size_t bytes) {
  preload(scatter);
  float* data = allocate(bytes);
  check(allocate == stream_ordered ? cudaFreeAsync(data, nullptr) : cudaFree(data));
  finish();
  blame_next_line();
  scatter<<<1, 1>>>(data, 0);
  finish();
}

void leak(Allocator allocate) {
  for (int step = 0; step < 100; ++step) {
    float* scratch = zeroed_floats();
    innocent_launches(1, allocate(64 * mebibyte));
    finish();
    check(cudaFree(scratch));
  }
}

void leak_arrays(bool mipmapped) {
  const auto format = cudaCreateChannelDesc<float>();
  for (int step = 0; step < 100; ++step) {
    cudaArray_t array = nullptr;
    cudaMipmappedArray_t mipmap = nullptr;
    check(mipmapped ? cudaMallocMipmappedArray(&mipmap, &format, {4096, 4096, 0}, 3)
                    : cudaMallocArray(&array, &format, 4096, 4096));
  }
}

void end_pointer() {
  float* begin = zeroed_floats();
  float* next = zeroed_floats();
  require(next == begin + elements, "the second buffer starts where the first ends");
  check(cudaFree(next));
  fill_range<<<1, 256>>>(begin, begin + elements);
  finish();
}

void overflowed_size() {
  const volatile unsigned side = 50000;
  const int count = static_cast<int>(side * side);
  plain(count * sizeof(float));
}

std::size_t share_of_device(double share) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<std::size_t>(static_cast<double>(total) * share);
}

void hold_until_input_ends() {
  plain(share_of_device(0.6));
  std::puts("holding");
  std::fflush(stdout);
  while (std::getchar() != EOF) {
  }
}

void every_kind() {
  for (const Allocator allocate : {plain, pitched, managed, stream_ordered}) {
    float* data = allocate(elements * sizeof(float));
    check(cudaMemset(data, 0, elements * sizeof(float)));
    innocent_launches(3, data);
    float last = 0;
    check(cudaMemcpy(&last, data + elements - 1, sizeof last, cudaMemcpyDefault));
    require(last == 3, "the sum is right");
    check(cudaFree(data));
  }
}

}  // namespace

Cases memory_cases() {
  return {{"wild-pitched", [] { write_at(pitched, elements, far_away); }},
          {"wild-managed", [] { write_at(managed, elements, far_away); }},
          {"wild-stream-ordered", [] { write_at(stream_ordered, elements, far_away); }},
          {"write-one-past", [] { write_at(plain, elements, elements); }},
          {"write-one-past-odd", [] { write_at(plain, 1001, 1001); }},
          {"write-one-past-pitched", [] { write_at(pitched, elements, elements); }},
          {"write-last-odd", [] { write_at(plain, 1001, 1000); }},
          {"read-one-past", read_one_past},
          {"freed-large", [] { use_after_free(plain, 64 * mebibyte); }},
          {"freed-small", [] { use_after_free(plain, 4096); }},
          {"freed-stream-ordered", [] { use_after_free(stream_ordered, 64 * mebibyte); }},
          {"leak-plain", [] { leak(plain); }},
          {"leak-pitched", [] { leak(pitched); }},
          {"leak-stream-ordered", [] { leak(stream_ordered); }},
          {"leak-arrays", [] { leak_arrays(false); }},
          {"leak-mipmaps", [] { leak_arrays(true); }},
          {"end-pointer", end_pointer},
          {"too-large", [] { plain(share_of_device(2)); }},
          {"half-the-device", [] { plain(share_of_device(0.5)); }},
          {"overflowed-size", overflowed_size},
          {"hold", hold_until_input_ends},
          {"every-kind", every_kind}};
}

}  // namespace gpu_suite
