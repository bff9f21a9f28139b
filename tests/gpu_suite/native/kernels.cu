#undef NDEBUG
#include <cassert>

#include "runtime.cuh"

namespace gpu_suite {
namespace {

__device__ unsigned long long now_ms() {
  unsigned long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds / 1000000;
}

}  // namespace

__global__ void increment(float* data, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) atomicAdd(&data[index], 1.0F);
}

__global__ void scatter(float* data, long long index) { data[index] = 1; }

__global__ void gather(const float* data, long long index, float* result) { *result = data[index]; }

__global__ void lookup(float* data, int index, int size) {
  assert(index < size);
  data[index] = 1;
}

__global__ void give_up(int really) {
  if (really != 0) __trap();
}

__global__ void spin(int ms) {
  const auto end = now_ms() + ms;
  while (now_ms() < end) {
  }
}

__global__ void wait_for_host(volatile int* flag) {
  const auto end = now_ms() + 3000;
  while (*flag == 0) {
    if (now_ms() >= end) *flag = -1;
  }
}

__global__ void fill_range(float* begin, const float* end) {
  for (float* element = begin + threadIdx.x; element < end; element += blockDim.x) *element = 1;
}

// Volatile accesses keep their order, so all the values are live at once.
__global__ void many_registers(volatile float* data) {
  constexpr int live = 128;
  float values[live];
#pragma unroll
  for (int index = 0; index < live; ++index) values[index] = data[index];
#pragma unroll
  for (int index = 0; index < live; ++index) data[index] = values[live - 1 - index];
}

__global__ void producer(volatile int* started, int round, int* overlaps) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const auto end = now_ms() + 50;
  while (*started != round && now_ms() < end) {
  }
  if (*started == round) ++*overlaps;
}

__global__ void consumer(volatile int* started, int round) {
  *started = round;
  __threadfence();
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

}  // namespace gpu_suite
