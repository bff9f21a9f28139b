#pragma once

#include "collectors/collector.hpp"

namespace gpudoctor::collectors {

/// An idle card shows a few MiB in use. More than this belongs to a process that NVML hides.
inline constexpr std::uint64_t idle_bytes = std::uint64_t{64} << 20;

/// For each request that ran out of memory, works out what other processes held.
extern const Collector other_processes;

}  // namespace gpudoctor::collectors
