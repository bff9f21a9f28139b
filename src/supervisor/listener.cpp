#include "supervisor/listener.hpp"

#include <random>

#include "channel/handover.hpp"
#include "channel/settings.hpp"

namespace gpudoctor::supervisor {
namespace {

std::uint64_t random_name() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

}  // namespace

Listener::Listener()
    : name_(random_name()),
      socket_(Descriptor::checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                                  "socket")) {
  const sockaddr_un address = channel::Settings{.socket = name_}.address();
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "listen");
  }
}

std::vector<std::unique_ptr<RecordedProcess>> Listener::accept_all() {
  while (Descriptor link{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    // Any user can connect to an abstract socket, so accept only our own. Root accepts all, because
    // its program may have switched to another user.
    if (peer.uid == geteuid() || geteuid() == 0) connections_.push_back(std::move(link));
  }
  std::vector<std::unique_ptr<RecordedProcess>> arrived;
  std::erase_if(connections_, [&](const Descriptor& connection) {
    errno = 0;
    const Descriptor memory(channel::Handover().receive(connection.get()));
    if (!memory) return errno != EAGAIN;
    if (auto process = RecordedProcess::open(memory)) arrived.push_back(std::move(process));
    return true;
  });
  return arrived;
}

}  // namespace gpudoctor::supervisor
