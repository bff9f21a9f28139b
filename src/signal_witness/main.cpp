// Reports the signals that it receives; supervisor/signal_witness.hpp says why. gpudoctor starts it
// with all signals blocked, and with a socket as its standard input. It sends one signalfd_siginfo
// for each signal. It answers each byte that it reads with a zeroed one, after the pending signals.

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace {

bool report(const signalfd_siginfo& signal) {
  return write(STDIN_FILENO, &signal, sizeof signal) == sizeof signal;
}

}  // namespace

int main() {
  sigset_t all;
  sigfillset(&all);
  const int pending = signalfd(-1, &all, SFD_NONBLOCK);
  if (pending < 0) return 1;

  std::array<pollfd, 2> sources{
      {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = pending, .events = POLLIN}}};
  while (true) {
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    for (signalfd_siginfo signal{}; read(pending, &signal, sizeof signal) > 0;) {
      if (!report(signal)) return 0;
    }
    char request = 0;
    if (sources[0].revents != 0 && (read(STDIN_FILENO, &request, 1) <= 0 || !report({}))) return 0;
  }
}
