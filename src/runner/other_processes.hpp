#pragma once

#include "model/evidence.hpp"
#include "model/units.hpp"

namespace gpudoctor::runner {

/// An idle card shows a few MiB in use. More is a process that NVML does not list to us.
inline constexpr std::uint64_t idle_bytes = 64 * mib;

/// For each request that ran out of memory, works out what other processes held.
void add_other_processes(Evidence& evidence);

}  // namespace gpudoctor::runner
