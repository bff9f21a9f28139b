#pragma once

#include <cuda_runtime.h>

#include "program.hpp"

namespace gpu_suite {

constexpr int elements = 1024;
/// No allocation lies this many floats beyond another.
constexpr long long far_away = 1LL << 38;

__global__ void increment(float* data, int count);
__global__ void scatter(float* data, long long index);
__global__ void gather(const float* data, long long index, float* result);
__global__ void lookup(float* data, int index, int size);
__global__ void give_up(int really);
__global__ void spin(int ms);
/// Runs until the host sets *flag. After 3 s it gives up, and sets the flag to -1.
__global__ void wait_for_host(volatile int* flag);
__global__ void fill_range(float* begin, const float* end);
__global__ void many_registers(volatile float* data);
/// Lets its dependent start, then counts in *overlaps whether that did while it still ran.
__global__ void producer(volatile int* started, int round, int* overlaps);
__global__ void consumer(volatile int* started, int round);

Cases fault_cases();
Cases graph_cases();
Cases healthy_cases();
Cases launch_cases();
Cases memory_cases();
Cases queue_cases();

// It prints no words of CUDA's, so that a diagnosis has to come from the recorder.
inline void check(cudaError_t result, int line = __builtin_LINE()) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "status %d on line %d\n", static_cast<int>(result), line);
  std::exit(1);
}

inline void finish() { check(cudaDeviceSynchronize()); }

inline float* zeroed_floats(int count = elements) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  check(cudaMemset(data, 0, count * sizeof(float)));
  finish();
  return data;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

/// A first launch loads the kernel, which can wait for other kernels and can allocate.
template <class... Kernels>
void preload(Kernels... kernels) {
  cudaFuncAttributes attributes;
  (check(cudaFuncGetAttributes(&attributes, kernels)), ...);
}

inline void innocent_launches(int count, float* data, cudaStream_t stream = nullptr) {
  for (int launch = 0; launch < count; ++launch) {
    increment<<<elements / 256, 256, 0, stream>>>(data, elements);
  }
}

template <class Launches>
cudaGraphExec_t capture(cudaStream_t stream, Launches launches) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launches();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

template <class Kernel, class... Arguments>
void launch_dependent(cudaStream_t stream, Kernel kernel, Arguments... arguments) {
  skip_unless(device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9, "compute capability 9.0");
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, stream, &attribute, 1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace gpu_suite
