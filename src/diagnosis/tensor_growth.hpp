#pragma once

#include <optional>

#include "diagnosis/pools.hpp"
#include "model/finding.hpp"

// Tells tensors that pile up from step to step from those of one large step.

namespace gpudoctor::diagnosis {

struct TensorGrowth {
  std::vector<TensorSite> lines;  ///< the largest first
  std::uint64_t bytes = 0;
  std::uint64_t steps = 0;
  bool by_joining = false;  ///< one tensor gets longer, in place of new ones being kept
};

/// Returns nothing unless the growth is a large part of what is not the model's own.
std::optional<TensorGrowth> find_growth(Tensors tensors);

/// Has the summary, the location, the facts and the fix of a leak.
Finding describe_growth(const TensorGrowth& growth, const TensorUse& use, Tensors all);

}  // namespace gpudoctor::diagnosis
