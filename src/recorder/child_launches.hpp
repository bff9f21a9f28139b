#pragma once

#include "recorder/driver.hpp"

namespace gpudoctor::recorder {

/// Whether the kernel can launch other kernels with dynamic parallelism. The driver stops answering
/// after a fault, so this must be asked before the kernel's first launch.
bool launches_children(CUfunction function, std::size_t argument_bytes);

}  // namespace gpudoctor::recorder
