#include "supervise/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/failure.hpp"

namespace collrun::runner {

bool send_line(const Descriptor& socket, std::string line, int attachment) {
  line += '\n';
  if (attachment < 0) return socket.write(line);
  return send_descriptor(socket, attachment, line.front()) && socket.write(std::string_view(line).substr(1));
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
