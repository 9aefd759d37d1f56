#include "base/unix_socket.hpp"

#include <unistd.h>

#include <cerrno>
#include <random>

#include "base/failure.hpp"

namespace collrun::runner {

bool send_descriptor(const Descriptor& socket, int attachment, char byte) {
  if (attachment < 0) return TEMP_FAILURE_RETRY(send(socket.number(), &byte, 1, MSG_NOSIGNAL)) == 1;
  SocketMessage message(&byte, 1);
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof attachment);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
  return TEMP_FAILURE_RETRY(sendmsg(socket.number(), &message.header, MSG_NOSIGNAL)) == 1;
}

std::optional<Descriptor> receive_descriptor(const Descriptor& socket) {
  char byte = 0;
  SocketMessage message(&byte, 1);
  if (TEMP_FAILURE_RETRY(recvmsg(socket.number(), &message.header, MSG_CMSG_CLOEXEC)) != 1) return std::nullopt;
  return message.take_descriptor();
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(Exit::error, "cannot make a socket: {}.", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string random_socket_name() {
  std::random_device entropy;
  return fmt::format("collrun-{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

}  // namespace collrun::runner
