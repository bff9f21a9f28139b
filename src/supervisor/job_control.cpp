#include "supervisor/job_control.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>

namespace gpudoctor::supervisor {
namespace {

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/// Lets a pending signal take effect, and then blocks it again.
void deliver(int signal) {
  const sigset_t set = set_of(signal);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

/// Returns our controlling terminal if we are in its foreground group.
Descriptor foreground_terminal() {
  Descriptor terminal(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return terminal && tcgetpgrp(terminal.get()) == getpgrp() ? std::move(terminal) : Descriptor();
}

bool output_is_piped() {
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 &&
         (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

bool ctrl_c_is_pending() {
  const sigset_t interrupt = set_of(SIGINT);
  constexpr timespec no_wait{};
  siginfo_t info{};
  return sigtimedwait(&interrupt, &info, &no_wait) == SIGINT && info.si_code == SI_KERNEL;
}

}  // namespace

std::optional<int> signal_to_stop_with(const Child& program, std::optional<int> request) {
  const auto signal = program.stopped_by();
  if (!signal) return {};
  if (request) return *signal == SIGSTOP ? request : signal;
  // Whoever stops only the program will continue only the program, and we would stay stopped. So
  // we follow only a program that suspends itself on a terminal, where `fg` continues us both.
  return *signal != SIGSTOP && foreground_terminal() ? signal : std::nullopt;
}

void stop_with(const Child& program, int signal) {
  // Raising a stop signal would discard a SIGCONT that we have yet to forward.
  if (sigset_t pending; sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1) return;
  // The signal stays blocked while we check, so that a SIGCONT in between cancels it.
  raise(signal);
  if (program.stopped_by()) deliver(signal);
}

void die_if_interrupted(const ProgramExit& exit) {
  int signal = exit.signal.value_or(0);
  if (signal == SIGINT || signal == SIGQUIT) {
    std::signal(signal, SIG_DFL);
  } else if (ctrl_c_is_pending()) {
    signal = SIGINT;
  } else {
    return;
  }
  std::fflush(nullptr);
  // Our core file would replace the program's. A core handler such as systemd's ignores the limit.
  constexpr rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  raise(signal);
  deliver(signal);
}

SavedTerminal::SavedTerminal() {
  // Only a shell with job control makes us a group leader. In a pipeline, a pager may have changed
  // the settings, and will restore them itself.
  if (getpgrp() != getpid() || getsid(0) == getpid() || output_is_piped()) return;
  terminal_ = foreground_terminal();
  if (terminal_ && tcgetattr(terminal_.get(), &settings_) != 0) terminal_.close();
}

void SavedTerminal::restore_after(const ProgramExit& exit) const {
  if (terminal_ && exit.signal && tcgetpgrp(terminal_.get()) == getpgrp())
    tcsetattr(terminal_.get(), TCSANOW, &settings_);
}

}  // namespace gpudoctor::supervisor
