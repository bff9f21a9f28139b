#include "supervisor/signals.hpp"

#include <sys/signalfd.h>

namespace gpudoctor::supervisor {

SignalForwarder::SignalForwarder() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGCHLD})
    sigaddset(&taken, number);
  sigprocmask(SIG_BLOCK, &taken, &original_mask_);
  pending_ = Descriptor::checked(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd");
}

bool SignalForwarder::forward_to(pid_t program) {
  bool terminate = false;
  for (signalfd_siginfo signal{}; read(pending_.get(), &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    const auto sender = static_cast<pid_t>(signal.ssi_pid);
    terminate = terminate || number == SIGTERM;
    // A terminal signals the whole group, so the program has already received its signals.
    const bool from_a_process = signal.ssi_code <= SI_USER;
    if (from_a_process && sender != program && sender != getpid()) kill(program, number);
  }
  return terminate;
}

}  // namespace gpudoctor::supervisor
