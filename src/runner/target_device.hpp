#pragma once

#include <cstdint>
#include <optional>

#include "probe/memory_holder.hpp"
#include "probe/probe.hpp"
#include "supervisor/supervisor.hpp"

namespace gpudoctor::runner {

/// Makes one device the program's device 0.
void select_device(supervisor::RunOptions& options, int device);

/// The device that programs are run on, with the precautions that its state calls for.
class TargetDevice {
 public:
  /// Probes the device. `force` lifts the precautions.
  TargetDevice(int device, bool force, std::optional<Device> profile = {});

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

  int index_;
  bool force_;
  std::optional<Device> profile_;
  probe::Result probed_;
  std::optional<probe::MemoryHolder> holder_;
};

}  // namespace gpudoctor::runner
