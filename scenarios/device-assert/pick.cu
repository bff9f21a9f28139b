#include <cassert>

// Picks each sample's score for its own class, as a loss function does.
__global__ void pick(const float* scores, const int* labels, float* out, int n, int classes) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  assert(labels[i] >= 0 && labels[i] < classes);
  out[i] = scores[i * classes + labels[i]];
}
