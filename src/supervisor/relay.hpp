#pragma once

#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// A process that copies a program's output to our standard error, and sends us a copy. It runs
/// until the last writer closes the output, so the program is unharmed if the supervisor is killed.
class Relay {
 public:
  Relay();

  /// The program's standard error. It is a terminal if ours is one, and otherwise a pipe.
  [[nodiscard]] int error_output() const { return program_end_.get(); }
  /// The same descriptor if both our outputs go to one place, which keeps their order; else -1.
  [[nodiscard]] int standard_output() const { return carries_both_ ? program_end_.get() : -1; }

  /// Call after starting the program. Closes the program's end, and returns the copy to read.
  Descriptor take_copy();

  /// Makes the relay pass on all that has been written, and then close the copy.
  static void request_end(const Descriptor& copy_end);

 private:
  bool carries_both_;
  Descriptor program_end_;
  Descriptor copy_;
};

}  // namespace gpudoctor::supervisor
