#include "kernels/replica_spmv.hpp"

#include <cstddef>

namespace gpudoctor::kernels {

__global__ void spmv_one_block(ReplicaShape shape, const double* rows, const double* columns,
                               const double* values, int first, int last, const double* input,
                               double* result) {
  const int replica = blockIdx.x * blockDim.x + threadIdx.x;
  if (replica >= shape.replicas) return;
  for (int k = first; k < last; ++k) {
    const int row = static_cast<int>(rows[k]) - 1;
    const int column = static_cast<int>(columns[k]) - 1;
    result[std::size_t(replica) * shape.rows + row] +=
        values[k] * input[replica * shape.shift + column];
  }
}

cudaError_t launch_spmv_one_block(ReplicaShape shape, Triplets matrix, int first, int last,
                                  const double* input, double* result) {
  spmv_one_block<<<1, 1024>>>(shape, matrix.rows, matrix.columns, matrix.values, first, last, input,
                              result);
  return cudaGetLastError();
}

constexpr int warp = 32;
constexpr int replicas_per_thread = 3;
constexpr int tile_replicas = warp * replicas_per_thread;
constexpr int tile_rows = 8;

// Returns an element's position after transposing the input as lines of `shift` elements. The
// values that successive replicas read for one nonzero are then adjacent.
__device__ unsigned transposed_index(unsigned i, unsigned shift, unsigned lines) {
  return i % shift * lines + i / shift;
}

__global__ void transpose_input(const double* input, double* transposed, int shift, int lines) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < shift * lines) transposed[transposed_index(i, shift, lines)] = input[i];
}

// Each warp handles one row and each thread one replica, so a warp reads each nonzero only once.
__global__ void spmv_tiled(ReplicaShape shape, Csr matrix, const double* __restrict__ transposed,
                           int lines, double* __restrict__ result) {
  const int first_row = blockIdx.x * tile_rows;
  const int first_replica = blockIdx.y * tile_replicas;

  double sums[replicas_per_thread] = {};
  if (const int row = first_row + threadIdx.y; row < shape.rows) {
    const int replica = first_replica + threadIdx.x;
    for (int k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
      const double value = matrix.values[k];
      const double* window = transposed + transposed_index(matrix.columns[k], shape.shift, lines);
      for (int j = 0; j < replicas_per_thread; ++j) {
        if (replica + j * warp < shape.replicas) sums[j] += value * window[replica + j * warp];
      }
    }
  }

  // Rows are adjacent in the result, so the block transposes the tile in shared memory.
  __shared__ double tile[tile_replicas][tile_rows + 1];
  for (int j = 0; j < replicas_per_thread; ++j) tile[threadIdx.x + j * warp][threadIdx.y] = sums[j];
  __syncthreads();
  for (int i = threadIdx.y * warp + threadIdx.x; i < tile_replicas * tile_rows;
       i += warp * tile_rows) {
    const int replica = first_replica + i / tile_rows;
    const int row = first_row + i % tile_rows;
    if (replica < shape.replicas && row < shape.rows) {
      result[std::size_t(replica) * shape.rows + row] = tile[i / tile_rows][i % tile_rows];
    }
  }
}

static unsigned blocks_for(int count, int per_block) { return (count + per_block - 1) / per_block; }

cudaError_t launch_spmv_tiled(ReplicaShape shape, Csr matrix, const double* input, double* scratch,
                              double* result) {
  const int lines = shape.input_size() / shape.shift;
  transpose_input<<<blocks_for(shape.input_size(), 256), 256>>>(input, scratch, shape.shift, lines);
  const dim3 grid(blocks_for(shape.rows, tile_rows), blocks_for(shape.replicas, tile_replicas));
  spmv_tiled<<<grid, dim3(warp, tile_rows)>>>(shape, matrix, scratch, lines, result);
  return cudaGetLastError();
}

}  // namespace gpudoctor::kernels
