#pragma once

#include <vector>

#include "probe/check.hpp"

namespace gpudoctor::probe {

DeviceHealth health_from(const worker::GpuUse& use);
DeviceHealth health_of(const Readings& readings, const worker::CudaDevice& gpu);

/// Checks that do not depend on each other: each gives its own events.
std::vector<NamedCheck> health_checks(const Readings& readings, const worker::CudaDevice& gpu);

NamedCheck kernel_log_check(const Readings& readings);

}  // namespace gpudoctor::probe
