#include "runtime.cuh"

// Dynamic parallelism. All kernels here share one module, which links the device runtime.

namespace gpu_suite {
namespace {

__global__ void store(float* data, long long index) { data[index] = 1; }

__device__ __noinline__ void launch_store(float* data, long long index) {
  store<<<1, 1>>>(data, index);
}

__global__ void parent(float* data, long long index) { launch_store(data, index); }

void run(void (*kernel)(float*, long long), long long index) {
  skip_unless(device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9, "compute capability 9.0");
  float* data = zeroed_floats();
  kernel<<<1, 1>>>(data, index);
  finish();
  float first = 0;
  check(cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost));
  require(first == 1, "the kernel ran");
}

}  // namespace
}  // namespace gpu_suite

int main(int argc, char** argv) {
  using namespace gpu_suite;
  return run_case({{"healthy", [] { run(parent, 0); }},
                   {"child-kernel-fault", [] { run(parent, far_away); }},
                   {"ordinary-fault", [] { run(store, far_away); }}},
                  argc, argv);
}
