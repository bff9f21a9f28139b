#include "recorder/safe_repeats.hpp"

#include <cstring>

#include "channel/progress.hpp"
#include "recorder/allocations.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/library_calls.hpp"
#include "recorder/mutex.hpp"
#include "recorder/session.hpp"

namespace gpudoctor::recorder {
namespace {

constexpr std::uint32_t launches_to_end_in = 5;
constexpr std::uint32_t largest_group = 8;

enum class Kind : std::uint8_t { unread, other, of_pytorch, product };

/// PyTorch's elementwise kernels are listed by operation, because some assert or index by value.
constexpr std::array pytorch_kernels{"13reduce_kernel",
                                     "multi_tensor_apply_kernel",
                                     "CatArrayBatchedCopy",
                                     "CUDAFunctor_add",
                                     "CUDAFunctorOnSelf_add",
                                     "MulFunctor",
                                     "DivFunctor",
                                     "FillFunctor",
                                     "copy_kernel_cuda",
                                     "launch_clamp_scalar",
                                     "threshold_kernel_impl",
                                     "GeluCUDAKernelImpl",
                                     "GeluBackwardCUDAKernelImpl",
                                     "silu_kernel",
                                     "silu_backward_kernel",
                                     "tanh_kernel_cuda",
                                     "tanh_backward_kernel_cuda",
                                     "sigmoid_kernel_cuda",
                                     "sigmoid_backward_kernel_cuda",
                                     "neg_kernel_cuda",
                                     "sqrt_kernel_cuda",
                                     "pow_tensor_scalar_kernel",
                                     "mse_kernel_cuda",
                                     "mse_backward_cuda_kernel"};
/// cuBLAS's solvers, and its batched and grouped products, may take addresses from data.
constexpr std::array products{"gemm", "gemv", "nvjet", "splitKreduce", "8cublasLt8epilogue"};

constinit std::array<std::atomic<Kind>, decltype(channel::Channel::kernels)::capacity + 1> kinds{};
/// The launches that ended quickly. A collision drops the older one.
constinit std::array<std::atomic<std::uint32_t>, 16384> ended{};

[[gnu::cold, gnu::noinline]] Kind read_kind(Index index) {
  const channel::Kernel* kernel = shared().kernels.find(index);
  const char* name = kernel != nullptr ? text_of(kernel->name) : "";
  const auto has = [&](const char* part) { return std::strstr(name, part) != nullptr; };
  if (has("_ZN2at6native") && std::ranges::any_of(pytorch_kernels, has)) return Kind::of_pytorch;
  return std::ranges::any_of(products, has) && !has("atch") && !has("rouped") ? Kind::product
                                                                              : Kind::other;
}

/// These calls read their matrices' addresses from arrays on the device.
constexpr auto takes_pointer_arrays = [] {
  std::array<bool, library_api::functions.size() + 1> takes{};
  for (std::size_t i = 0; i < library_api::functions.size(); ++i) {
    const std::string_view symbol = library_api::functions[i].symbol;
    takes[i + 1] = symbol.find("emmBatched") != std::string_view::npos;
  }
  return takes;
}();

bool has_fixed_addresses(const channel::Launch& launch) {
  if (launch.kernel >= kinds.size()) return false;
  Kind kind = kinds[launch.kernel].load(std::memory_order_relaxed);
  if (kind == Kind::unread) kinds[launch.kernel] = kind = read_kind(launch.kernel);
  return kind == Kind::of_pytorch ||
         (kind == Kind::product && (launch.flags & channel::Launch::by_cublas) != 0 &&
          !takes_pointer_arrays[launch.library_function]);
}

std::atomic<std::uint32_t>& slot_of(std::uint64_t key) { return ended[key % ended.size()]; }
std::uint32_t tag_of(std::uint64_t key) { return static_cast<std::uint32_t>(key >> 32) | 1; }

}  // namespace

void SafeRepeats::follow_timed_launch(const channel::Launch& next, std::uint32_t slot) {
  if (launches_left_ == launches_to_end_in) number_ = next.previous;
  if (--launches_left_ == 0 && channel::progress(shared(), slot) >= channel::end_of(number_) &&
      now_ns() - launched_ns_ < quick_ns)
    slot_of(key_).store(tag_of(key_), std::memory_order_relaxed);
}

bool SafeRepeats::is_safe(const channel::Launch& launch, std::uint64_t hash, std::uint32_t slot) {
  if (launches_left_ != 0) follow_timed_launch(launch, slot);
  // The hash lacks sizes and strides. Under Python, a framework derives those from its arrays.
  if (channel::python_part(launch.stack) == 0 || !has_fixed_addresses(launch)) return false;
  const std::uint64_t key = mix(hash, buffers_freed());
  if (slot_of(key).load(std::memory_order_relaxed) == tag_of(key)) return true;
  // By chance, or a launch that never repeats would hide the next few in every step.
  if (launches_left_ == 0 && mix(key, launch.previous) % 2 == 0) {
    launches_left_ = launches_to_end_in;
    key_ = key;
    launched_ns_ = now_ns();
  }
  return false;
}

bool SafeRepeats::joins_group(const channel::Launch& launch, std::uint64_t hash,
                              std::uint32_t slot) {
  group_size_ = is_safe(launch, hash, slot) ? group_size_ % largest_group + 1 : 0;
  return group_size_ > 1;
}

}  // namespace gpudoctor::recorder
