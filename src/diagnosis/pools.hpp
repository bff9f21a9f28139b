#pragma once

#include <optional>
#include <span>

#include "model/evidence.hpp"
#include "model/fact.hpp"

// What the frameworks' pools held.

namespace gpudoctor::diagnosis {

using Tensors = std::span<const TensorSite>;

std::uint64_t bytes_of(Tensors tensors);
/// Weights and an optimizer's state, which are the same in every step.
bool is_model_state(const TensorSite& line);
LiveTensors largest_tensors(Tensors tensors);

/// The part of the pool that no tensor uses.
std::optional<std::uint64_t> cached_bytes(const Shortage& figures);

/// PyTorch's asynchronous allocator refuses a request without telling the recorder. If the figures
/// of its message are those of the tensors' peak, this adds the tensors of that peak.
void add_pool_evidence(const Process& process, Shortage& figures);

/// A pool that XLA or TensorFlow took from the GPU before they needed it.
struct PreallocatedPool {
  FixedWord framework;  ///< as Site::pool
  std::uint64_t bytes = 0;
};

std::optional<PreallocatedPool> preallocated_pool(const Process& process);

}  // namespace gpudoctor::diagnosis
