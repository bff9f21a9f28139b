#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "probe/memory_holder.hpp"
#include "probe/probe.hpp"
#include "supervisor/supervisor.hpp"

namespace gpudoctor::runner {

/// Makes one device the program's device 0.
void select_device(supervisor::RunOptions& options, int device);

struct TargetOptions {
  int device = 0;
  bool force = false;            ///< lifts the precautions
  bool simulate_memory = false;  ///< hold none, even on a GPU that is ours alone
  std::optional<Device> profile;
  /// Tells the user, before the program starts, that other jobs cannot have the GPU's memory.
  std::function<void(const std::string&)> announce;
};

/// The device that programs are run on, with the precautions that its state calls for.
class TargetDevice {
 public:
  /// Probes the device.
  explicit TargetDevice(TargetOptions options);

  [[nodiscard]] bool usable() const { return probed_.usable; }
  [[nodiscard]] const Evidence& machine() const { return probed_.evidence; }

  /// Null where none is usable.
  [[nodiscard]] const Device* usable_device() const { return usable() ? &device() : nullptr; }

  /// Sets the job's device, profile, memory budget and the limit for its kernels. With no figure
  /// given, the budget is the profile's memory.
  void prepare(supervisor::RunOptions& options, std::optional<std::uint64_t> free_bytes);

 private:
  [[nodiscard]] const Device& device() const { return probed_.evidence.devices.front(); }
  [[nodiscard]] bool is_ours_alone() const;
  std::uint64_t context_bytes();
  Budget hold_all_but(std::uint64_t free_bytes);

  TargetOptions options_;
  probe::Result probed_;
  std::optional<probe::MemoryHolder> holder_;
  std::optional<std::uint64_t> announced_bytes_;
};

}  // namespace gpudoctor::runner
