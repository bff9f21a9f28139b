// Uploads one reading of each sensor into its row of a table. The row's offset is in bytes but is
// added to a float*, so the last row starts far behind the buffer.
// cause: bad-copy
// says: starts in no buffer
// fix: counts elements
#include <vector>

#include "check.cuh"

constexpr size_t kSensors = 2, kSamples = 1 << 20;

__global__ void difference(float* table) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  table[i] -= table[kSamples + i];
}

int main() {
  const size_t row_bytes = kSamples * sizeof(float);
  float* table;
  CHECK(cudaMalloc(&table, kSensors * row_bytes));  // allocated
  for (size_t sensor = 0; sensor < kSensors; ++sensor) {
    const std::vector<float> reading(kSamples, 20.0f + sensor);
    float* row = table + sensor * row_bytes;
    CHECK(cudaMemcpy(row, reading.data(), row_bytes, cudaMemcpyHostToDevice));  // here
  }
  difference<<<kSamples / 256, 256>>>(table);
  CHECK(cudaDeviceSynchronize());
}
