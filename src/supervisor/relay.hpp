#pragma once

#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// A process that copies a program's output to our standard error, and sends us a copy. It runs
/// until the last writer closes the output, so the program is unharmed if the supervisor is killed.
class Relay {
 public:
  Relay();

  /// Returns what the program writes to. It is a pseudo-terminal if our standard error is a
  /// terminal, and otherwise a pipe.
  Descriptor take_program_end() { return std::move(program_end_); }
  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  Descriptor take_copy() { return std::move(copy_); }

  /// Asks the relay to pass on all output, terminal settings and sizes so far.
  void request_flush();
  /// Whether the relay has answered every request, or has ended. Does not wait.
  bool has_flushed();
  /// Readable when the relay has answered.
  [[nodiscard]] int descriptor() const { return control_.get(); }

 private:
  bool is_terminal_ = false;
  Descriptor program_end_;
  Descriptor copy_;
  Descriptor control_;
  int unanswered_requests_ = 0;
};

}  // namespace gpudoctor::supervisor
