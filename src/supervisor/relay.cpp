#include "supervisor/relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

namespace gpudoctor::supervisor {
namespace {

// The relay's own descriptors.
constexpr int source = STDIN_FILENO;
constexpr int copy = STDOUT_FILENO;
constexpr int destination = STDERR_FILENO;

bool outputs_are_one_file() {
  struct stat out{};
  struct stat error{};
  if (fstat(STDOUT_FILENO, &out) != 0 || fstat(STDERR_FILENO, &error) != 0) return false;
  // Output to /dev/null has no order to keep, and relaying it would only slow the program.
  const bool discarded = S_ISCHR(out.st_mode) && isatty(STDOUT_FILENO) == 0;
  return out.st_dev == error.st_dev && out.st_ino == error.st_ino && !discarded;
}

Pipe make_conduit() {
  termios modes{};
  if (tcgetattr(STDERR_FILENO, &modes) != 0) return make_pipe();
  // The real terminal does the output processing.
  modes.c_oflag &= ~OPOST;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  int master = -1;
  int slave = -1;
  if (openpty(&master, &slave, nullptr, &modes, &size) != 0)
    throw std::system_error(errno, std::generic_category(), "openpty");
  fcntl(master, F_SETFD, FD_CLOEXEC);
  fcntl(slave, F_SETFD, FD_CLOEXEC);
  return {Descriptor(master), Descriptor(slave)};
}

void follow_window_size(int /*signal*/) {
  winsize size{};
  if (ioctl(destination, TIOCGWINSZ, &size) == 0) ioctl(source, TIOCSWINSZ, &size);
}

/// Copies one block. Returns false once the last writer or the reader of our output has gone.
bool pass_on(pollfd& supervisor) {
  static std::array<char, 65536> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(source, block.data(), block.size()));
  if (size <= 0) return false;
  // Keep running on a full disk, because exiting would give the program a SIGPIPE.
  if (!write_all(destination, {block.data(), static_cast<std::size_t>(size)}) && errno == EPIPE)
    return false;
  // The send has a time limit, so that a stopped supervisor cannot block the program.
  if (supervisor.fd >= 0 && send(copy, block.data(), size, MSG_NOSIGNAL) < 0 && errno != EINTR)
    supervisor.events = 0;
  return true;
}

[[noreturn]] void relay() {
  prctl(PR_SET_NAME, "gpudoctor-relay");
  // Block signals such as Ctrl-C, so that the program's last output is still passed on.
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGWINCH);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  std::signal(SIGWINCH, follow_window_size);

  std::array<pollfd, 2> both{{{.fd = source, .events = POLLIN}, {.fd = copy, .events = POLLIN}}};
  auto& [program, supervisor] = both;
  while (true) {
    if (poll(both.data(), both.size(), -1) < 0) continue;
    if (program.revents != 0 && !pass_on(supervisor)) _exit(0);
    if (supervisor.revents == 0 && supervisor.events != 0) continue;
    // Limit the final copy, because a child that outlives the program may write for ever.
    constexpr int most_blocks = 64;
    for (int left = most_blocks; left > 0 && poll(&program, 1, 0) > 0; --left) {
      if (!pass_on(supervisor)) _exit(0);
    }
    close(copy);
    supervisor = {.fd = -1, .events = POLLIN};
  }
}

}  // namespace

Relay::Relay() : carries_both_(outputs_are_one_file()) {
  Pipe conduit = make_conduit();
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  copy_ = Descriptor(ends[0]);
  const Descriptor relay_end(ends[1]);
  constexpr timeval patience{.tv_sec = 5};
  setsockopt(relay_end.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid == 0) {
    dup2(conduit.read_end.get(), source);
    dup2(relay_end.get(), copy);
    closefrom(destination + 1);
    relay();
  }
  program_end_ = std::move(conduit.write_end);
}

Descriptor Relay::take_copy() {
  program_end_.close();
  return std::move(copy_);
}

void Relay::request_end(const Descriptor& copy_end) { shutdown(copy_end.get(), SHUT_WR); }

}  // namespace gpudoctor::supervisor
