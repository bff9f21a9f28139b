#pragma once

#include <optional>
#include <vector>

#include "channel/tensors.hpp"
#include "model/memory.hpp"
#include "supervisor/site_reader.hpp"

// Adds up the tensors of a channel by the user's line.

namespace gpudoctor::supervisor {

/// Returns nothing if the recorder saw no tensor.
std::optional<TensorUse> tensor_use(const channel::Tensors& tensors, SiteReader& sites);
std::vector<TensorSite> tensors_at_last_shortage(const channel::Tensors& tensors,
                                                 SiteReader& sites);

}  // namespace gpudoctor::supervisor
