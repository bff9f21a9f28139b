#include "worker/self_test.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace gpudoctor::worker {
namespace {

// out[i] = i * 3 + 1. The version and the target are old so that any driver compiles it for any
// GPU.
constexpr const char* fill_ptx = R"(
.version 4.0
.target sm_30
.address_size 64

.visible .entry gpudoctor_fill(.param .u64 out, .param .u32 n)
{
  .reg .pred %beyond;
  .reg .u32 %count, %block, %width, %thread, %i, %value;
  .reg .u64 %base, %address;

  ld.param.u32 %count, [n];
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %i, %block, %width, %thread;
  setp.ge.u32 %beyond, %i, %count;
  @%beyond ret;

  ld.param.u64 %base, [out];
  cvta.to.global.u64 %base, %base;
  mad.wide.u32 %address, %i, 4, %base;
  mad.lo.u32 %value, %i, 3, 1;
  st.global.u32 [%address], %value;
  ret;
}
)";

constexpr unsigned threads_per_block = 256;
constexpr unsigned blocks = 256;  // enough to reach every multiprocessor

Comparison compare(const std::vector<std::uint32_t>& values) {
  constexpr std::size_t most_samples = 8;
  Comparison result{.element_type = "uint32", .elements = values.size()};
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    const std::uint32_t expected = i * 3 + 1;
    if (values[i] == expected) continue;
    ++result.mismatches;
    if (result.samples.size() < most_samples) {
      result.samples.push_back(
          {.index = i, .expected = static_cast<double>(expected), .actual = values[i]});
    }
  }
  return result;
}

std::uint64_t free_bytes_with_another_context(const CudaCalls& cuda) {
  const Context another(cuda);
  return cuda.free_bytes();
}

}  // namespace

SelfTest run_self_test(const CudaCalls& cuda) {
  const std::uint64_t free_bytes = cuda.free_bytes();
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  cuda.require(cuda.api.load_module, &module, fill_ptx);
  cuda.require(cuda.api.find_kernel, &kernel, module, "gpudoctor_fill");

  std::uint32_t count = blocks * threads_per_block;
  std::vector<std::uint32_t> values(count);
  const std::size_t bytes = count * sizeof(std::uint32_t);
  CUdeviceptr out = 0;
  cuda.require(cuda.api.allocate, &out, bytes);
  // Clear the buffer, because it may still hold the right answer from an earlier probe.
  cuda.require(cuda.api.queue_upload, out, values.data(), bytes, nullptr);
  std::array<void*, 2> arguments{&out, &count};
  cuda.require(cuda.api.launch, kernel, blocks, 1U, 1U, threads_per_block, 1U, 1U, 0U, nullptr,
               arguments.data(), nullptr);
  cuda.require(cuda.api.synchronize);
  cuda.require(cuda.api.copy_to_host, values.data(), out, bytes);
  SelfTest self_test{.device = *cuda.device, .free_bytes = free_bytes, .result = compare(values)};
  self_test.result.buffer = "the test buffer on device " + std::to_string(self_test.device);
  return self_test;
}

std::optional<std::uint64_t> measure_context(const CudaCalls& cuda) {
  // Other processes also change the device's free memory. If destroying a context frees exactly
  // what creating it took, none of them interfered. If that never happens, we use the median.
  constexpr int most_rounds = 5;
  std::vector<std::uint64_t> costs;
  try {
    for (int round = 0; round < most_rounds; ++round) {
      const std::uint64_t before = cuda.free_bytes();
      const std::uint64_t during = free_bytes_with_another_context(cuda);
      const std::uint64_t after = cuda.free_bytes();
      if (before == after && before > during) return before - during;
      if (before > during) costs.push_back(before - during);
      if (after > during) costs.push_back(after - during);
    }
  } catch (const CudaError& error) {
    if (error.failure().code != CUDA_ERROR_OUT_OF_MEMORY) throw;
  }
  if (costs.empty()) return {};
  std::ranges::sort(costs);
  return costs[costs.size() / 2];
}

}  // namespace gpudoctor::worker
