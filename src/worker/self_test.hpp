#pragma once

#include <cstdint>
#include <optional>

#include "worker/context.hpp"

// These need a current context on the device.

namespace gpudoctor::worker {

/// Runs a kernel and checks every element that it wrote.
SelfTest run_self_test(const CudaCalls& cuda);

/// Returns the bytes that one more context uses, or nothing if there is no room for one.
std::optional<std::uint64_t> measure_context(const CudaCalls& cuda);

}  // namespace gpudoctor::worker
