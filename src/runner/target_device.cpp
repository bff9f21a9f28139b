#include "runner/target_device.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "collectors/other_processes.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::runner {
namespace {

/// Scenario programs keep each kernel below this, and time smaller runs instead.
constexpr const char* kernel_limit_variable = "GPUDOCTOR_KERNEL_LIMIT_MS";
constexpr const char* safe_kernel_ms = "500";

}  // namespace

void select_device(supervisor::RunOptions& options, int device) {
  constexpr const char* variable = "CUDA_VISIBLE_DEVICES";
  std::string entry = std::to_string(device);
  // Devices are numbered among those that are visible already.
  if (const char* visible = std::getenv(variable)) {
    std::istringstream entries(visible);
    for (int skipped = 0; skipped <= device; ++skipped) {
      if (!std::getline(entries, entry, ','))
        throw UsageError(std::string(variable) + " leaves no device " + std::to_string(device));
    }
  }
  options.environment[variable] = entry;
}

TargetDevice::TargetDevice(int device, bool force, std::optional<Device> profile)
    : index_(device),
      force_(force),
      profile_(std::move(profile)),
      probed_(probe::examine({.device = device})) {}

bool TargetDevice::is_ours_alone() const {
  // In exclusive mode the holder would shut the program out.
  if (device().watchdog || device().integrated || device().compute_mode != "default") return false;
  const auto& all = machine().machine->health;
  const auto health = std::ranges::find(all, device().uuid, &DeviceHealth::uuid);
  return health != all.end() && health->processes.empty() && health->drives_display != true &&
         health->memory_used_bytes && *health->memory_used_bytes <= collectors::idle_bytes;
}

std::uint64_t TargetDevice::context_bytes() {
  if (!probed_.context_bytes) {
    // Where no second context can be made, the budget is left to buffers.
    probed_.context_bytes =
        probe::examine({.device = index_, .measure_context = true}).context_bytes.value_or(0);
  }
  return *probed_.context_bytes;
}

void TargetDevice::prepare(supervisor::RunOptions& options,
                           std::optional<std::uint64_t> free_bytes) {
  select_device(options, index_);
  if (device().watchdog && !force_ && !options.watched)
    options.environment[kernel_limit_variable] = safe_kernel_ms;
  options.profile = profile_;
  if (!free_bytes && profile_) {
    // A context here can outweigh an old card, so the first one is not counted.
    const std::uint64_t bytes = profile_->memory_total_bytes + context_bytes();
    if (bytes < device().memory_free_bytes) free_bytes = bytes;
  }
  if (!free_bytes) {
    holder_.reset();
  } else if (force_ || is_ours_alone()) {
    if (!holder_) holder_.emplace(index_);
    holder_->leave_free(*free_bytes);
    options.budget = {holder_->free_bytes(), false};
  } else {
    options.budget = {std::min(*free_bytes, device().memory_free_bytes.value_or(*free_bytes)),
                      true};
    options.context_bytes = context_bytes();
  }
}

}  // namespace gpudoctor::runner
