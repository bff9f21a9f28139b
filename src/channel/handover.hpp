#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace gpudoctor::channel {

/// The recorder sends the supervisor one message, which carries the descriptor of its channel.
class Handover {
 public:
  Handover() = default;
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  bool send(int socket, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(socket, &message_, MSG_NOSIGNAL) == 1;
  }

  /// Returns -1 if no message came, or if it held no descriptor.
  int receive(int socket) {
    int descriptor = -1;
    if (recvmsg(socket, &message_, MSG_CMSG_CLOEXEC) != 1) return descriptor;
    const cmsghdr* header = CMSG_FIRSTHDR(&message_);
    if (header != nullptr && header->cmsg_type == SCM_RIGHTS) {
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    }
    return descriptor;
  }

 private:
  char byte_ = 0;
  iovec payload_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{.msg_iov = &payload_,
                  .msg_iovlen = 1,
                  .msg_control = control_.data(),
                  .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace gpudoctor::channel
