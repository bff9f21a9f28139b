#include "kernels/copy.hpp"

namespace gpudoctor::kernels {

__global__ void copy_single_thread(const double* input, double* output, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) output[i] = input[i];
}

cudaError_t launch_copy_single_thread(const double* input, double* output, std::size_t count) {
  copy_single_thread<<<1, 1>>>(input, output, count);
  return cudaGetLastError();
}

// Each thread copies two elements, because it takes 16-byte accesses to saturate the memory bus.
__global__ void copy_parallel(const double* __restrict__ input, double* __restrict__ output,
                              std::size_t count) {
  const std::size_t pair = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (2 * pair + 1 < count) {
    reinterpret_cast<double2*>(output)[pair] = reinterpret_cast<const double2*>(input)[pair];
  } else if (2 * pair < count) {
    output[2 * pair] = input[2 * pair];
  }
}

cudaError_t launch_copy_parallel(const double* input, double* output, std::size_t count) {
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>(count / (2 * threads) + 1);
  copy_parallel<<<blocks, threads>>>(input, output, count);
  return cudaGetLastError();
}

}  // namespace gpudoctor::kernels
