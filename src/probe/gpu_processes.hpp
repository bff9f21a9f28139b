#pragma once

#include <vector>

#include "model/machine.hpp"

namespace gpudoctor::probe {

/// Who uses each GPU now: its uuid, memory_used_bytes, tenants and drives_display. It makes no
/// context. Empty when NVML is unavailable.
std::vector<DeviceHealth> memory_in_use();

}  // namespace gpudoctor::probe
