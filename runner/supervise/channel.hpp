// Lines of text over a stream socket. On a Unix socket a line can carry a descriptor.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/unix_socket.hpp"

namespace collrun::runner {

/// False if the other end is gone. `attachment` is a descriptor to pass, or -1.
bool send_line(const Descriptor& socket, std::string line, int attachment = -1);

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] const Descriptor& socket() const { return socket_; }
  /// Whether the other end has closed it, so that no more will come.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// Reads once, without waiting, and returns the lines that this completes.
  std::vector<std::string> receive();
  /// The oldest descriptor that has come and was not yet taken.
  Descriptor take_attachment();

 private:
  Descriptor socket_;
  bool has_ended_ = false;
  std::string partial_line_;
  std::deque<Descriptor> attachments_;
};

}  // namespace collrun::runner
