#include "worker/bandwidth.hpp"

#include <algorithm>

#include "model/units.hpp"

namespace gpudoctor::worker {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t largest_copy = 256 * mib;  // twice the largest L2 cache
constexpr std::uint64_t smallest_copy = 32 * mib;
constexpr int copies_per_batch = 8;

template <typename Copy>
void queue_batch(Copy copy) {
  for (int i = 0; i < copies_per_batch; ++i) copy();
}

/// Returns the best of several batches, because clocks and the link take a moment to leave their
/// idle state.
template <typename Copy>
double best_gb_per_s(const CudaCalls& cuda, std::uint64_t bytes_per_copy, Copy copy) {
  constexpr int fewest_batches = 3;
  const auto end = Clock::now() + 200ms;
  double best = 0;
  for (int batch = 0; batch < fewest_batches || Clock::now() < end; ++batch) {
    const auto start = Clock::now();
    queue_batch(copy);
    cuda.require(cuda.api.synchronize);
    const std::chrono::duration<double, std::nano> taken = Clock::now() - start;
    best = std::max(best, static_cast<double>(bytes_per_copy * copies_per_batch) / taken.count());
  }
  return best;
}

}  // namespace

void report_bandwidth(const CudaCalls& cuda, const NvmlReader* nvml) {
  const std::size_t bytes = std::min(largest_copy, cuda.free_bytes() / 4 / mib * mib);
  if (bytes < smallest_copy) return;
  CUdeviceptr source = 0;
  CUdeviceptr target = 0;
  cuda.require(cuda.api.allocate, &source, bytes);
  cuda.require(cuda.api.allocate, &target, bytes);

  Bandwidth bandwidth{.device = *cuda.device};
  // A copy reads each byte and writes it.
  bandwidth.memory_gb_per_s = best_gb_per_s(
      cuda, 2 * bytes, [&] { cuda.require(cuda.api.queue_copy, target, source, bytes, nullptr); });

  void* pinned = nullptr;
  if (cuda.attempt(cuda.api.allocate_pinned, &pinned, smallest_copy, 0U) == CUDA_SUCCESS) {
    const auto upload = [&] {
      cuda.require(cuda.api.queue_upload, target, pinned, smallest_copy, nullptr);
    };
    bandwidth.host_link_gb_per_s = best_gb_per_s(cuda, smallest_copy, upload);
    if (const auto gpu = nvml != nullptr ? nvml->find(cuda.uuid()) : std::nullopt) {
      queue_batch(upload);
      GpuCondition condition = nvml->condition(*gpu);
      condition.under_load = true;
      cuda.parent.tell({.condition = condition});
      cuda.require(cuda.api.synchronize);
    }
  }
  cuda.parent.tell({.bandwidth = bandwidth});
}

}  // namespace gpudoctor::worker
