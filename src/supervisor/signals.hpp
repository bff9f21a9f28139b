#pragma once

#include <csignal>

#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// Blocks the signals that are meant for a watched program, so that they do not end the supervisor.
/// They stay blocked afterwards, so that a second Ctrl-C cannot interrupt the report.
class SignalForwarder {
 public:
  SignalForwarder();

  /// The mask that the program would have had.
  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }
  /// Readable when a signal has come, or a child has ended.
  [[nodiscard]] int descriptor() const { return pending_.get(); }

  /// Forwards the signals that another process sent. Returns true if one of them was SIGTERM.
  bool forward_to(pid_t program);

 private:
  sigset_t original_mask_{};
  Descriptor pending_;
};

}  // namespace gpudoctor::supervisor
