#pragma once

#include <cstdint>

#include "channel/layout.hpp"

// Most kernels of a training step take every address from their arguments, and assert nothing about
// their data. If such a launch repeats an earlier one and no buffer was freed in between, the
// program cannot make it fault: the earlier one would have faulted first.

namespace gpudoctor::recorder {

/// Notes the launch, and says whether it is such a repeat. Identical launches have the same `hash`.
bool is_safe_repeat(const channel::Launch& launch, std::uint64_t hash);

}  // namespace gpudoctor::recorder
