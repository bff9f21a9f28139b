#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "channel/layout.hpp"
#include "supervisor/kernel_timer.hpp"

namespace gpudoctor::supervisor {

/// Times how long a process that has started CUDA computes on the host without touching the GPU.
class HostTimer {
 public:
  void poll(pid_t pid, const channel::Channel& channel, Clock::time_point now);

  /// The longest stretch. Returns nothing if it was short, or if the process may use the GPU in a
  /// way that the recorder does not see.
  [[nodiscard]] std::optional<double> longest_ms() const;

 private:
  Clock::time_point polled_;
  std::optional<double> processor_ms_;
  std::uint64_t activity_ = 0;
  double stretch_ms_ = 0;
  double longest_ms_ = 0;
  bool uses_other_engines_ = false;
};

}  // namespace gpudoctor::supervisor
