// Generates a terrain of 65536 by 65536 cells, one strip of rows at a time. The cell number is an
// int, which wraps to a negative value from row 32768 on.
// cause: illegal-address
// options: --core-dump
// says: \belevate\b
// says: (?i)2\^31|overflow|32.bit
#include "check.cuh"

constexpr int kColumns = 65536, kStripRows = 2;

__global__ void elevate(float* strip, int first_row, int columns, long long first_cell) {
  unsigned row = first_row + blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  int cell = row * columns + column;
  float height = 100 * __sinf(0.001f * row) * __cosf(0.002f * column);
  strip[cell - first_cell] = height;  // here
}

__global__ void count_land(const float* strip, int cells, unsigned* land) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int dry = __syncthreads_count(i < cells && strip[i] > 0);
  if (threadIdx.x == 0) atomicAdd(land, dry);
}

void survey(float* strip, int first_row, unsigned* land) {
  const int cells = kStripRows * kColumns;
  const long long first_cell = static_cast<long long>(first_row) * kColumns;
  elevate<<<dim3(kColumns / 256, kStripRows), 256>>>(strip, first_row, kColumns, first_cell);
  count_land<<<cells / 256, 256>>>(strip, cells, land);
  CHECK(cudaGetLastError());
}

int main() {
  float* strip;
  unsigned* land;
  CHECK(cudaMalloc(&strip, kStripRows * kColumns * sizeof(float)));
  CHECK(cudaMalloc(&land, sizeof(unsigned)));
  CHECK(cudaMemset(land, 0, sizeof(unsigned)));

  for (int row = 0; row < 65536; row += 8192) survey(strip, row, land);

  unsigned total = 0;
  CHECK(cudaMemcpy(&total, land, sizeof(total), cudaMemcpyDeviceToHost));
  std::printf("%u of the sampled cells are land\n", total);
}
