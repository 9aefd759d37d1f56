// The processes that hold the ranks. Only the thread of a process's first rank uses this.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "base/failure.hpp"

namespace collrun::runner {

/// Zeroed memory with a part for each process that shares a host with this one. Destroying it is collective.
class SharedSegment {
 public:
  virtual ~SharedSegment() = default;
  std::vector<std::byte*> parts;  ///< In the order of the processes, each aligned to `allocation_alignment`.
};

/// How a process waits on its sockets. This one waits for ever, also once a connection is lost: the supervisors bound
/// that, and report the cause instead of the consequence.
class SocketWaits {
 public:
  virtual ~SocketWaits() = default;
  /// Until the socket has one of poll's `events`.
  virtual void await(const Descriptor& socket, short events) const;
  [[noreturn]] virtual void on_lost_connection(int process) const;

  static const SocketWaits& under_supervisor();
};

/// Every call but the first four is collective.
class Processes {
 public:
  virtual ~Processes() = default;

  [[nodiscard]] virtual int index() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Equal just for the processes that can share memory.
  [[nodiscard]] virtual int memory_domain() const = 0;
  /// For the sockets that are opened between these processes.
  [[nodiscard]] virtual const SocketWaits& waits() const { return SocketWaits::under_supervisor(); }

  virtual void barrier() = 0;
  /// From process 0.
  virtual void broadcast(void* data, std::size_t bytes) = 0;
  /// `all` holds `bytes` bytes for each process, and this one's are already in place.
  virtual void all_gather(void* all, std::size_t bytes) = 0;
  /// On process 0, the text of each process. Elsewhere, nothing.
  virtual std::vector<std::string> gather(const std::string& mine) = 0;

  /// The processes that give the same `group`, in their order. It must not outlive this object.
  virtual std::unique_ptr<Processes> split(int group) = 0;
  /// Null where this process is alone in its memory domain.
  virtual std::unique_ptr<SharedSegment> share(std::uint64_t bytes) = 0;
  /// Points to an MPI_Comm for the plugins, or is null where there is none. It starts MPI if that is yet to do.
  virtual const void* plugin_communicator() = 0;

  template <class Value>
  std::vector<Value> exchange(const Value& mine) {
    std::vector<Value> all(static_cast<std::size_t>(count()), mine);
    all_gather(all.data(), sizeof mine);
    return all;
  }
};

/// Collective. Unless every process gives the same facts, the first that differs from process 0 fails with `code`,
/// showing a fact of each. `topic` completes "the processes have different ...", and `cure` is a sentence.
void require_agreement(Processes& processes, const std::vector<std::string>& facts, Exit code, std::string_view topic,
                       std::string_view cure);

/// For facts that are too long to show.
std::string digest(std::string_view bytes);

}  // namespace collrun::runner
