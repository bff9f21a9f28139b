// Copies the weights to a replica on the last GPU, whose buffer has a count for its size.
// cause: bad-copy
// says: sizeof\(float\)
#include "check.cuh"

constexpr size_t kWeights = 1 << 16;

int main() {
  int devices = 0;
  CHECK(cudaGetDeviceCount(&devices));
  float *weights, *replica;
  CHECK(cudaMalloc(&weights, kWeights * sizeof(float)));
  CHECK(cudaMemset(weights, 0, kWeights * sizeof(float)));
  CHECK(cudaSetDevice(devices - 1));
  CHECK(cudaMalloc(&replica, kWeights));                                              // allocated
  CHECK(cudaMemcpyPeer(replica, devices - 1, weights, 0, kWeights * sizeof(float)));  // here
}
