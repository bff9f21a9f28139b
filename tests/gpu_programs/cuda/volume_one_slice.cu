// Uploads a stack of scans with cudaMemcpy3D, into a buffer whose size leaves out the depth.
// cause: bad-copy
// says: 24 times the buffer
#include <vector>

#include "check.cuh"

constexpr size_t kSide = 128, kSlices = 24;

int main() {
  std::vector<float> scans(kSide * kSide * kSlices, 1.0f);
  const size_t row_bytes = kSide * sizeof(float);
  float* volume;
  CHECK(cudaMalloc(&volume, row_bytes * kSide));  // allocated

  cudaMemcpy3DParms upload{};
  upload.srcPtr = make_cudaPitchedPtr(scans.data(), row_bytes, kSide, kSide);
  upload.dstPtr = make_cudaPitchedPtr(volume, row_bytes, kSide, kSide);
  upload.extent = make_cudaExtent(row_bytes, kSide, kSlices);
  upload.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&upload));  // here
}
