#pragma once

#include <string>
#include <vector>

#include "kernel_launcher/gpu.hpp"

namespace gpudoctor::kernel_launcher {

/// The task's kernel, loaded into the current context.
class Kernel {
 public:
  /// Stops the program if the kernel takes other arguments than the task gives.
  Kernel(const Gpu& gpu, CUdevice device, const single_kernel::LaunchTask& task);

  /// Launches it with these arguments, waits for it, and returns its time on the device.
  double launch_ms(std::vector<std::uint64_t>& arguments) const;

  /// Gives the file's `__device__` variables their initial values again.
  void reset_variables();

 private:
  void load();

  const Gpu& gpu_;
  CUdevice device_;
  const single_kernel::LaunchTask& task_;
  std::string image_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
};

}  // namespace gpudoctor::kernel_launcher
