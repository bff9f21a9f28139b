#include "supervisor/signal_witness.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "supervisor/installation.hpp"

namespace gpudoctor::supervisor {
namespace {

/// Only a witness that someone has stopped takes this long.
constexpr int answer_timeout_ms = 2000;

}  // namespace

SignalWitness::SignalWitness(const std::vector<std::string>& program, Group group) {
  const auto path = Installation::of_this_program().signal_witness();
  ChildOptions options{.command = program, .owned = group == Group::its_own, .executable = path};
  options.command.insert(options.command.begin(), path.filename());
  sigfillset(&options.signal_mask.emplace());
  try {
    auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
    options.input = theirs.get();
    child_.emplace(options);
    socket_ = std::move(ours);
  } catch (const std::exception&) {
    // The program can run without a witness. It may then get a signal twice.
    socket_.close();
  }
}

SignalWitness::~SignalWitness() {
  if (!child_) return;
  // Reap it, because the first process of a container may not reap orphans.
  kill(child_->pid(), SIGKILL);
  siginfo_t ended{};
  waitid(P_PID, child_->pid(), &ended, WEXITED | WNOWAIT);
  child_->poll();
}

std::vector<Signal> SignalWitness::take_signals(bool up_to_now) {
  if (up_to_now && socket_ && send(socket_.get(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
    ++unanswered_requests_;
  std::vector<Signal> signals;
  for (pollfd reports{.fd = socket_.get(), .events = POLLIN};
       socket_ &&
       poll(&reports, 1, up_to_now && unanswered_requests_ > 0 ? answer_timeout_ms : 0) > 0;) {
    signalfd_siginfo report{};
    if (read(socket_.get(), &report, sizeof report) != sizeof report) {
      socket_.close();
    } else if (report.ssi_signo == 0) {
      --unanswered_requests_;
    } else {
      signals.push_back({static_cast<int>(report.ssi_signo), static_cast<pid_t>(report.ssi_pid)});
    }
  }
  return signals;
}

}  // namespace gpudoctor::supervisor
