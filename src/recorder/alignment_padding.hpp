#pragma once

#include "recorder/allocations.hpp"

// Alignment leaves a few bytes between a buffer and its guard page, and a write there does not
// fault. The recorder fills those bytes with a pattern. After each launch that is given the buffer,
// it copies them to the host and compares them.

namespace gpudoctor::recorder {

void fill_padding(Context& context, const Allocation& allocation);

/// Queues the copies, and returns their number. If there are any, the caller must queue a marker.
std::uint32_t queue_padding_checks(Context& context, CUstream stream,
                                   const channel::Launch& launch);

/// Compares the copies that have arrived with the pattern.
void read_padding_checks();

}  // namespace gpudoctor::recorder
