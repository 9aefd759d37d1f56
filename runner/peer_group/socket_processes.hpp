// Processes of one host, without MPI. Each has a Unix socket to the first, through which everything passes.
//
// The first listens only until all have come, at a random name with no file, and both ends accept only their own user.
#pragma once

#include <optional>

#include "peer_group/processes.hpp"

namespace collrun::runner {

class SocketProcesses final : public Processes {
 public:
  /// The workers of collrun's own launch. The supervisor's deadline bounds the wait for them.
  static std::unique_ptr<SocketProcesses> start(const std::string& socket_name, int index, int count);
  /// Collective over `all`. The processes that give the same `group`, or null everywhere if some cannot connect.
  static std::unique_ptr<SocketProcesses> join(Processes& all, int group);

  SocketProcesses(int index, int count, const SocketWaits& socket_waits)
      : index_(index), count_(count), waits_(socket_waits) {}

  [[nodiscard]] int index() const override { return index_; }
  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] int memory_domain() const override { return 0; }
  [[nodiscard]] const SocketWaits& waits() const override { return waits_; }

  void barrier() override { exchange(char{}); }
  void broadcast(void* data, std::size_t bytes) override;
  void all_gather(void* all, std::size_t bytes) override;
  std::vector<std::string> gather(const std::string& mine) override;
  std::unique_ptr<Processes> split(int group) override;
  std::unique_ptr<SharedSegment> share(std::uint64_t bytes) override;
  const void* plugin_communicator() override { return nullptr; }

  /// Collective. Every process gets the descriptor that the process `owner` gives, or a closed one if it has no room.
  Descriptor pass(int owner, Descriptor mine);

 private:
  void accept_the_others(const Descriptor& listener);
  /// False if nobody of this user listens there.
  bool connect_to_first(const std::string& name);
  void send_bytes(const Descriptor& socket, const void* data, std::size_t bytes) const;
  void receive_bytes(const Descriptor& socket, void* data, std::size_t bytes) const;
  [[noreturn]] void lose(const Descriptor& socket) const;

  int index_;
  int count_;
  const SocketWaits& waits_;
  std::vector<Descriptor> sockets_;  // The first process has one to each of the others, in order. They have one to it.
};

}  // namespace collrun::runner
