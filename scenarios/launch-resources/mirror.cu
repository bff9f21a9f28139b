constexpr int width = 96;

// Each thread reverses a row in its registers. Volatile keeps every read before every write.
__global__ void mirror_rows(volatile int* rows, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  int held[width];
#pragma unroll
  for (int i = 0; i < width; ++i) held[i] = rows[row * width + i];
#pragma unroll
  for (int i = 0; i < width; ++i) rows[row * width + i] = held[width - 1 - i];
}
