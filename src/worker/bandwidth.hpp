#pragma once

#include "worker/context.hpp"
#include "worker/nvml_reader.hpp"

namespace gpudoctor::worker {

/// Sends the device's Bandwidth to the parent. With NVML, it also sends the GpuCondition under that
/// load. It sends nothing if too little memory is free. Needs a current context.
void report_bandwidth(const CudaCalls& cuda, const NvmlReader* nvml);

}  // namespace gpudoctor::worker
