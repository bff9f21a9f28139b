#pragma once

#include <termios.h>

#include <optional>

#include "model/evidence.hpp"
#include "supervisor/child.hpp"
#include "supervisor/descriptor.hpp"

// A shell waits for gpudoctor and not for the program. These make gpudoctor stop and end as the
// program does, so that the shell reacts as it would have. They expect all signals to be blocked.

namespace gpudoctor::supervisor {

/// Returns the signal that we should stop with, if the program has stopped. `request` is the stop
/// signal that we have received ourselves, if any.
std::optional<int> signal_to_stop_with(const Child& program, std::optional<int> request);

/// Stops this process until it gets SIGCONT, unless the program is running again.
void stop_with(const Child& program, int signal);

/// Dies of SIGINT or SIGQUIT if the program did, or if Ctrl-C was typed after the program ended.
/// A shell leaves a loop or a script only then. Otherwise it returns, and the caller exits with a
/// code, which scripts may compare with 128 + N.
void die_if_interrupted(const ProgramExit& exit);

/// The terminal's settings from before the program started.
class SavedTerminal {
 public:
  SavedTerminal();

  /// An interactive shell restores the settings after a job that a signal killed. It does not do
  /// so for us, because we exit with a code, so we restore them in its place.
  void restore_after(const ProgramExit& exit) const;

 private:
  Descriptor terminal_;
  termios settings_{};
};

}  // namespace gpudoctor::supervisor
