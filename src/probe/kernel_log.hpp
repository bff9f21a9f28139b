#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace gpudoctor::probe {

struct LoggedXid {
  int number = 0;
  std::string pci_address;  ///< "0000:01:00"
  std::string line;
  std::string text;  ///< what follows the number
  std::chrono::seconds age{};
};

/// What the kernel's log says of NVIDIA's driver. Each string is the latest such line, if any.
struct KernelLog {
  bool readable = false;
  std::vector<LoggedXid> xids;  ///< oldest first
  std::string fell_off_bus;
  std::string module_rejected;
  std::string adapter_failed;
};

/// Reads /dev/kmsg, which gives every reader its own position and so consumes nothing.
KernelLog read_kernel_log(const std::filesystem::path& root);

}  // namespace gpudoctor::probe
