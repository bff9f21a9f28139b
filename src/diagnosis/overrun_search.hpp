#pragma once

#include <optional>
#include <span>

#include "model/evidence.hpp"

// No driver call gives a fault's address. So gpudoctor reruns a single kernel that hit a guard page
// with longer buffers, to find which were too short and by how much.

namespace gpudoctor::diagnosis {

/// Whether a rerun can make the run's buffers longer. That is so for a single kernel.
bool has_resizable_buffers(const Evidence& run);

/// The lengths to try after these reruns, or nothing when the search is over.
std::optional<ExtraElements> next_lengths(const Evidence& run, std::span<const Evidence> reruns);

}  // namespace gpudoctor::diagnosis
