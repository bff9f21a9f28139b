#include <algorithm>
#include <stdexcept>
#include <thread>
#include <vector>

#include "model/units.hpp"
#include "worker/context.hpp"
#include "worker/jobs.hpp"
#include "worker/nvml_reader.hpp"

namespace gpudoctor::worker {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t page = 2 * mib;

/// Keeps a device's free memory at a chosen figure, with a stack of blocks.
class HeldMemory {
 public:
  explicit HeldMemory(const CudaCalls& cuda) : cuda_(cuda), context_(cuda) {}

  Holding leave_free(std::uint64_t wanted) {
    if (!context_) context_.emplace(cuda_);
    const std::uint64_t free = settle_at(wanted);
    if (blocks_.empty() && free < wanted) {
      if (const auto all = release_context(wanted)) return {.free_bytes = *all};
    }
    return {.free_bytes = free, .held_bytes = held_bytes_};
  }

 private:
  struct Block {
    CUdeviceptr address = 0;
    std::uint64_t bytes = 0;
  };

  /// Adjusts until the free memory stops changing, because the driver frees the memory of an ended
  /// process with a delay.
  std::uint64_t settle_at(std::uint64_t wanted) {
    constexpr auto quiet_time = 60ms;
    const auto deadline = Clock::now() + 2s;
    std::uint64_t free = adjust(wanted);
    auto changed = Clock::now();
    while (Clock::now() < std::min(changed + quiet_time, deadline)) {
      std::this_thread::sleep_for(10ms);
      if (cuda_.free_bytes() == free) continue;
      free = adjust(wanted);
      changed = Clock::now();
    }
    return free;
  }

  std::uint64_t adjust(std::uint64_t wanted) {
    std::uint64_t free = cuda_.free_bytes();
    for (; free < wanted && !blocks_.empty(); free = cuda_.free_bytes()) release_block();

    std::uint64_t largest = gib;
    for (; free >= wanted && free - wanted >= page && largest >= page; free = cuda_.free_bytes()) {
      // A block also uses memory for page tables, so we allocate the last few pages one by one.
      const std::uint64_t pages = (free - wanted) / page;
      const std::uint64_t bytes = std::min(largest, (pages > 4 ? pages - 4 : 1) * page);
      if (!take_block(bytes)) largest = bytes / 2 / page * page;
    }
    return free;
  }

  bool take_block(std::uint64_t bytes) {
    CUdeviceptr address = 0;
    try {
      cuda_.require(cuda_.api.allocate, &address, bytes);
    } catch (const CudaError& error) {
      if (error.failure().code == CUDA_ERROR_OUT_OF_MEMORY) return false;
      throw;
    }
    blocks_.push_back({address, bytes});
    held_bytes_ += bytes;
    return true;
  }

  void release_block() {
    cuda_.require(cuda_.api.free, blocks_.back().address);
    held_bytes_ -= blocks_.back().bytes;
    blocks_.pop_back();
  }

  /// Destroys our context, because it also uses memory that the caller wants free. Returns the free
  /// memory without it. Keeps the context if NVML cannot measure the free memory, or if more than
  /// `wanted` would be free.
  std::optional<std::uint64_t> release_context(std::uint64_t wanted) {
    if (!nvml_) nvml_.emplace(cuda_.parent);
    const auto gpu = nvml_->find(cuda_.uuid());
    if (!gpu) return {};
    context_.reset();
    const GpuUse use = nvml_->use(*gpu);
    if (use.mig_enabled != true && use.free_bytes && *use.free_bytes <= wanted) {
      return use.free_bytes;
    }
    context_.emplace(cuda_);
    return {};
  }

  CudaCalls cuda_;
  std::optional<Context> context_;
  std::optional<NvmlReader> nvml_;
  std::vector<Block> blocks_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace

void run_hold_job(const Parent& parent) {
  const auto first = parent.next_request();
  if (!first) return;
  const auto api = parent.announce("dlopen(libcuda.so.1)", {}, [] { return driver::Cuda(); });
  if (!api.library) throw std::runtime_error(api.library.error());
  const CudaCalls cuda{parent, api, first->devices.at(0)};
  cuda.require(api.init, 0U);
  if (cuda.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != CU_COMPUTEMODE_DEFAULT) {
    throw std::runtime_error("the device's compute mode would keep every other process out");
  }

  HeldMemory held(cuda);
  parent.tell({.holding = Holding{.free_bytes = cuda.free_bytes()}});
  parent.end_stage();
  while (const auto request = parent.next_request()) {
    parent.tell({.holding = held.leave_free(request->leave_free_bytes)});
    parent.end_stage();
  }
}

}  // namespace gpudoctor::worker
