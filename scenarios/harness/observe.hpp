#pragma once

#include <cstdint>

#include "model/observation.hpp"

namespace gpudoctor::harness {

/// Reports a kernel's timing, also as figures. `bytes` is the total that it reads and writes.
void observe_bandwidth(const Timing& timing, std::uint64_t bytes);

/// Billions a second, for GB/s and GFLOP/s.
inline double giga_per_second(double amount, double ms) { return amount / ms / 1e6; }

}  // namespace gpudoctor::harness
