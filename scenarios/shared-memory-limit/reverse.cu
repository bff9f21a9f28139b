// Each block reverses one tile in shared memory. The launch sets the size of that memory.
__global__ void reverse_tiles(const int* in, int* out, int tile) {
  extern __shared__ int staged[];
  const int first = blockIdx.x * tile;
  for (int i = threadIdx.x; i < tile; i += blockDim.x) staged[i] = in[first + i];
  __syncthreads();
  for (int i = threadIdx.x; i < tile; i += blockDim.x) out[first + i] = staged[tile - 1 - i];
}
