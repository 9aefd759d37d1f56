#include "supervise/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/failure.hpp"

namespace collrun::runner {
namespace {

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

}  // namespace

bool send_descriptor(const Descriptor& socket, int attachment, char byte) {
  if (attachment < 0) return socket.write({&byte, 1});
  SocketMessage message(&byte, 1);
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof attachment);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
  return TEMP_FAILURE_RETRY(sendmsg(socket.number(), &message.header, 0)) == 1;
}

std::optional<Descriptor> receive_descriptor(const Descriptor& socket) {
  char byte = 0;
  SocketMessage message(&byte, 1);
  if (TEMP_FAILURE_RETRY(recvmsg(socket.number(), &message.header, MSG_CMSG_CLOEXEC)) != 1) return std::nullopt;
  return message.take_descriptor();
}

bool send_line(const Descriptor& socket, std::string line, int attachment) {
  line += '\n';
  if (attachment < 0) return socket.write(line);
  return send_descriptor(socket, attachment, line.front()) && socket.write(std::string_view(line).substr(1));
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(Exit::error, "cannot make a socket: {}.", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> Channel::receive() {
  std::array<char, 1 << 16> chunk{};
  SocketMessage message(chunk.data(), chunk.size());
  const ssize_t count = recvmsg(socket_.number(), &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) has_ended_ = true;
  if (count <= 0) return {};
  if (Descriptor attached = message.take_descriptor(); attached.is_open()) attachments_.push_back(std::move(attached));

  std::vector<std::string> lines;
  std::string_view text(chunk.data(), static_cast<std::size_t>(count));
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    lines.push_back(std::exchange(partial_line_, {}).append(text.substr(0, end)));
  }
  partial_line_ += text;
  return lines;
}

Descriptor Channel::take_attachment() {
  if (attachments_.empty()) return Descriptor();
  Descriptor oldest = std::move(attachments_.front());
  attachments_.pop_front();
  return oldest;
}

}  // namespace collrun::runner
