#include "runner/target_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "collectors/other_processes.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"
#include "runner/profiles.hpp"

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

TargetDevice::TargetDevice(TargetOptions options)
    : options_(std::move(options)), probed_(probe::examine({.device = options_.device})) {}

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
    probed_.context_bytes = probe::examine({.device = options_.device, .measure_context = true})
                                .context_bytes.value_or(0);
  }
  return *probed_.context_bytes;
}

Budget TargetDevice::hold_all_but(std::uint64_t free_bytes) {
  if (!holder_) holder_.emplace(options_.device);
  holder_->leave_free(free_bytes);
  const std::uint64_t held = holder_->held_bytes();
  // Each variant has its own budget, and a line for each would bury the first.
  if (held > 0 && (!announced_bytes_ || held > *announced_bytes_ + *announced_bytes_ / 10)) {
    announced_bytes_ = held;
    options_.announce(fmt::format(
        "holding {} of GPU {} during the run, so that only {} is free. Other jobs cannot use that "
        "memory. To hold none, add --simulate-memory.",
        format_bytes(held), options_.device, format_bytes(holder_->free_bytes())));
  }
  return {.bytes = holder_->free_bytes(), .held_bytes = held};
}

void TargetDevice::prepare(supervisor::RunOptions& options,
                           std::optional<std::uint64_t> free_bytes) {
  select_device(options, options_.device);
  if (device().watchdog && !options_.force && !options.watched)
    options.environment[kernel_limit_variable] = safe_kernel_ms;
  options.profile = options_.profile;
  if (const auto& profile = options_.profile; profile && !free_bytes) {
    // The program's first context is the real card's, and is charged as the profile's would be.
    const std::uint64_t bytes = profile->memory_total_bytes + context_bytes() -
                                context_bytes_on(*profile, device(), context_bytes());
    if (bytes < device().memory_free_bytes) free_bytes = bytes;
  }
  if (!free_bytes) {
    holder_.reset();
  } else if (!options_.simulate_memory && (options_.force || is_ours_alone())) {
    options.budget = hold_all_but(*free_bytes);
  } else {
    options.budget = {std::min(*free_bytes, device().memory_free_bytes.value_or(*free_bytes)),
                      true};
    options.context_bytes = context_bytes();
  }
}

}  // namespace gpudoctor::runner
