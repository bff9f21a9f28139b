#include <cuda.h>

#include <cstddef>

// Built under the name of PyTorch's allocator, so that its buffers count as that pool's.

extern "C" [[gnu::visibility("default")]] CUdeviceptr allocate_from_pool(std::size_t bytes) {
  CUdeviceptr address = 0;
  return cuMemAlloc(&address, bytes) == CUDA_SUCCESS ? address : 0;
}
