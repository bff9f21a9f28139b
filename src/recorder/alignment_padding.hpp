#pragma once

#include "recorder/allocations.hpp"

// Alignment leaves a few bytes between a buffer and its guard page, where a write faults nothing.
// They are painted, and copied to the host behind each launch that is given the buffer.

namespace gpudoctor::recorder {

void paint_padding(Context& context, const Allocation& allocation);

/// Queues the copies. True if there were any; the launch's breadcrumb must then follow them.
bool queue_padding_checks(Context& context, CUstream stream, const channel::Launch& launch);

/// Looks at the copies that have arrived.
void read_padding_checks();

}  // namespace gpudoctor::recorder
