#include "diagnosis/pool_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/pools.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

template <typename Test>
std::uint64_t bytes_where(Tensors tensors, Test test) {
  std::uint64_t bytes = 0;
  for (const TensorSite& line : tensors) bytes += test(line) ? line.live_bytes : 0;
  return bytes;
}

std::string advice_for_activations(const TensorUse& use) {
  return use.backward_passes == 0
             ? "If this is inference, run it under torch.no_grad() or torch.inference_mode(); "
               "model.eval() does not do that. If it is training, use a smaller batch or "
               "activation checkpointing."
             : "Use a smaller batch with gradient accumulation, mixed precision or activation "
               "checkpointing. If this step only evaluates, run it under torch.no_grad().";
}

/// Returns the fix, and adds to the summary.
std::string explain_tensors(const Shortage& figures, const TensorUse& use, Finding& finding) {
  const Tensors tensors = figures.tensors;
  const std::uint64_t all = bytes_of(tensors);
  const std::uint64_t requested = figures.requested_bytes.value_or(0);
  const std::uint64_t state = bytes_where(tensors, is_model_state);
  const std::uint64_t activations = bytes_where(
      tensors, [](const TensorSite& line) { return line.for_backward && !is_model_state(line); });
  constexpr std::uint64_t many_steps = 16;
  const std::uint64_t lengthening = bytes_where(tensors, [](const TensorSite& line) {
    return line.steps_of_more_bytes >= many_steps && !line.for_backward && !is_model_state(line);
  });
  if (lengthening > (all - state) / 2) {
    finding.summary += fmt::format(", with {} of tensors that got larger in every step",
                                   format_bytes(lengthening));
    return "Put a bound on what grows. For generation, lower max_new_tokens or the batch size. If "
           "a loop joins its results with torch.cat, collect them on the CPU.";
  }
  if (requested > all) {
    return "This line asks for one large tensor. Check its shape, then use a smaller batch or "
           "sequence, or compute it in chunks. For attention, F.scaled_dot_product_attention never "
           "makes the full matrix.";
  }
  if (activations >= all / 3 || activations > all - state - activations + requested) {
    finding.summary +=
        fmt::format(", with {} of activations kept for a backward pass", format_bytes(activations));
    if (use.backward_passes == 0)
      finding.facts.emplace_back(Remark{"backward", "no backward pass had run"});
    return advice_for_activations(use);
  }
  if (state >= all - all / 4) {
    finding.summary += fmt::format(", with {} of weights and optimizer state", format_bytes(state));
    return "The model itself fills the memory, so a smaller batch gains little. Use bfloat16 or "
           "quantised weights, an 8-bit optimizer, a smaller model, or several GPUs.";
  }
  return "One step needs too much. Use a smaller batch, sequence or image, or bfloat16, and `del` "
         "the large tensors that it no longer needs.";
}

void explain_preallocation(const PreallocatedPool& pool, const Process& process,
                           const FailedAllocation& allocation, Finding& finding) {
  const bool is_xla = pool.framework == "XLA";
  const std::uint64_t total = std::max(process.memory.total_bytes.value_or(0), pool.bytes);
  finding.facts.emplace_back(
      Remark{"pool",
             fmt::format("{} took {} at the start, {}% of the GPU; {} sets that", pool.framework,
                         format_bytes(pool.bytes), (100 * pool.bytes + total / 2) / total,
                         is_xla ? "XLA_PYTHON_CLIENT_MEM_FRACTION" : "TF_FORCE_GPU_ALLOW_GROWTH")});
  const Failure& failure = *allocation.failure;
  const bool outside_pool = !failure.quote && failure.site.pool != pool.framework;
  if (outside_pool) {
    finding.fix = fmt::format("The pool leaves too little for the rest of the program. Set {}.",
                              is_xla ? "XLA_PYTHON_CLIENT_PREALLOCATE=false, or lower "
                                       "XLA_PYTHON_CLIENT_MEM_FRACTION"
                                     : "TF_FORCE_GPU_ALLOW_GROWTH=true");
    return;
  }
  if (!allocation.figures.free_bytes)
    finding.summary += fmt::format(" in {}'s pool of {}", pool.framework, format_bytes(pool.bytes));
  const bool could_grow = is_xla && pool.bytes < total - total / 10 &&
                          allocation.figures.requested_bytes.value_or(0) < total;
  finding.fix =
      fmt::format("{}Use a smaller batch or bfloat16, or recompute activations with {}.",
                  could_grow ? "Give the pool more with XLA_PYTHON_CLIENT_MEM_FRACTION=0.95. " : "",
                  is_xla ? "jax.checkpoint" : "tf.recompute_grad");
}

}  // namespace

void add_pool_advice(const Process& process, const FailedAllocation& allocation, Finding& finding) {
  const auto pool = preallocated_pool(process);
  const bool pool_matters =
      pool && !allocation.hit_limit &&
      (allocation.failure->quote || pool->bytes > process.memory.total_bytes.value_or(0) / 4);
  if (pool_matters) return explain_preallocation(*pool, process, allocation, finding);
  const Shortage& figures = allocation.figures;
  if (!process.memory.tensors || (figures.tensors.empty() && !allocation.failure->by_pool)) return;
  const std::string advice = explain_tensors(figures, *process.memory.tensors, finding);
  finding.fix =
      allocation.hit_limit
          ? advice + " Or raise the limit, which torch.cuda.set_per_process_memory_fraction sets."
          : advice;
}

}  // namespace gpudoctor::diagnosis
