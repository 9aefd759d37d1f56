// Lines of text over a stream socket. On a Unix socket a line can carry a descriptor.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"

namespace collrun::runner {

/// False if the other end is gone. `attachment` is a descriptor to pass, or -1.
bool send_line(const Descriptor& socket, std::string line, int attachment = -1);

/// Sends one byte and, unless it is -1, the descriptor. False if the other end is gone.
bool send_descriptor(const Descriptor& socket, int attachment, char byte = 0);
/// Waits for that byte. Nothing if the other end is gone, and a closed descriptor if none came with it.
std::optional<Descriptor> receive_descriptor(const Descriptor& socket);

/// The two ends of a new Unix socket.
std::pair<Descriptor, Descriptor> socket_pair();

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
