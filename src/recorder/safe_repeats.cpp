#include "recorder/safe_repeats.hpp"

#include <cstring>

#include "recorder/allocations.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/session.hpp"

namespace gpudoctor::recorder {
namespace {

enum class Kind : std::uint8_t { unread, other, of_pytorch, product };

/// PyTorch's elementwise kernels are listed by operation, because some assert or index by value.
constexpr std::array pytorch_kernels{"13reduce_kernel",
                                     "multi_tensor_apply_kernel",
                                     "CatArrayBatchedCopy",
                                     "softmax_warp_",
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
/// cuBLAS also has solvers, which take addresses from pivots.
constexpr std::array products{"gemm", "gemv", "nvjet", "splitKreduce", "8cublasLt8epilogue"};

constinit std::array<std::atomic<Kind>, decltype(channel::Channel::kernels)::capacity + 1> kinds{};
/// The upper half of each launch's hash. A collision drops the older launch.
constinit std::array<std::atomic<std::uint32_t>, 16384> seen{};

[[gnu::cold, gnu::noinline]] Kind read_kind(Index index) {
  const channel::Kernel* kernel = shared().kernels.find(index);
  const char* name = kernel != nullptr ? text_of(kernel->name) : "";
  const auto has = [&](const char* part) { return std::strstr(name, part) != nullptr; };
  if (has("_ZN2at6native") && std::ranges::any_of(pytorch_kernels, has)) return Kind::of_pytorch;
  return std::ranges::any_of(products, has) ? Kind::product : Kind::other;
}

bool has_fixed_addresses(const channel::Launch& launch) {
  if (launch.kernel >= kinds.size()) return false;
  Kind kind = kinds[launch.kernel].load(std::memory_order_relaxed);
  if (kind == Kind::unread) kinds[launch.kernel] = kind = read_kind(launch.kernel);
  return kind == Kind::of_pytorch ||
         (kind == Kind::product && (launch.flags & channel::Launch::by_cublas) != 0);
}

}  // namespace

bool is_safe_repeat(const channel::Launch& launch, std::uint64_t hash) {
  // The hash lacks sizes and strides. Under Python, a framework derives those from its arrays.
  if (channel::python_part(launch.stack) == 0 || !has_fixed_addresses(launch)) return false;
  hash = mix(hash, buffers_freed());
  std::atomic<std::uint32_t>& slot = seen[hash % seen.size()];
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  if (slot.load(std::memory_order_relaxed) == tag) return true;
  slot.store(tag, std::memory_order_relaxed);
  return false;
}

}  // namespace gpudoctor::recorder
