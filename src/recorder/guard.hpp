#pragma once

#include "recorder/allocations.hpp"

// Guard pages: each buffer ends where its mapping ends, with an unmapped page on either side.

namespace gpudoctor::recorder {

/// Maps the buffer and sets its address. If it returns false, use the driver's allocator instead.
bool map_guarded(Context& context, Allocation& allocation);

/// Frees the memory. The addresses stay reserved and unmapped, so that a later use faults.
void unmap_guarded(const Allocation& allocation);

/// Lets a peer device reach the context's guarded buffers, now and later.
void share_guarded(Context& owner, CUdevice peer);

/// The bytes between the end of a guarded buffer and its guard page.
std::uint64_t alignment_padding_of(const Allocation& allocation);

/// Read in this process, because a Python program may set the variable itself.
bool is_pytorch_pool_off();

}  // namespace gpudoctor::recorder
