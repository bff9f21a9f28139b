#pragma once

#include <optional>
#include <string>
#include <vector>

#include "supervisor/child.hpp"
#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

struct Signal {
  int number = 0;
  pid_t sender = 0;  ///< 0 for the kernel, and for a process outside our PID namespace

  bool operator==(const Signal&) const = default;
};

/// A child that only reports the signals that it receives. Linux does not tell a process whether a
/// signal was sent to it alone. Nobody signals the witness on purpose, so a signal that reaches it
/// was sent to its whole process group, or to every process of the job.
///
/// The witness is an executable of its own, so that `pkill gpudoctor` and `pidof gpudoctor` do not
/// select it. Its arguments are the program's command, so that `pkill -f train.py` does.
class SignalWitness {
 public:
  enum class Group { ours, its_own };

  SignalWitness(const std::vector<std::string>& program, Group group);
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  /// False if the witness could not be started, or has been killed.
  [[nodiscard]] bool alive() const { return static_cast<bool>(socket_); }

  /// Returns the signals reported since the last call. With `up_to_now`, it first waits until the
  /// witness has reported all that it has received.
  std::vector<Signal> take_signals(bool up_to_now);

 private:
  Descriptor socket_;
  std::optional<Child> child_;
  int unanswered_requests_ = 0;
};

}  // namespace gpudoctor::supervisor
