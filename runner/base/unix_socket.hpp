// Passing descriptors over Unix sockets.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <optional>
#include <string>

#include "base/descriptor.hpp"

namespace collrun::runner {

/// A message of the given bytes, with room for one descriptor.
struct SocketMessage {
  SocketMessage(char* data, std::size_t size) : bytes{data, size} {
    header.msg_iov = &bytes;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  /// After it has been received.
  Descriptor take_descriptor() {
    int number = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&header)) std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    return Descriptor(number);
  }

  iovec bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

/// Sends one byte and, unless it is -1, the descriptor. False if the other end is gone.
bool send_descriptor(const Descriptor& socket, int attachment, char byte = 0);
/// Waits for that byte. Nothing if the other end is gone, and a closed descriptor if none came with it.
std::optional<Descriptor> receive_descriptor(const Descriptor& socket);

/// The two ends of a new Unix socket.
std::pair<Descriptor, Descriptor> socket_pair();

/// A name for an abstract Unix socket, which nobody can foresee.
std::string random_socket_name();

}  // namespace collrun::runner
