#include "ranks/socket_processes.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <thread>

#include "base/text.hpp"
#include "ranks/device.hpp"
#include "supervise/channel.hpp"

namespace collrun::runner {
namespace {

[[noreturn]] void await_supervisor() {
  for (;;) pause();
}

void send_bytes(const Descriptor& socket, const void* data, std::size_t bytes) {
  if (!socket.write({static_cast<const char*>(data), bytes})) await_supervisor();
}

void receive_bytes(const Descriptor& socket, void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket.number(), static_cast<char*>(data) + done, bytes - done));
    if (count <= 0) await_supervisor();
    done += static_cast<std::size_t>(count);
  }
}

/// `attach` is bind or connect. Returns a closed descriptor if that fails.
Descriptor socket_at(const std::string& name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!made.is_open()) fail(Exit::error, "cannot make a socket: {}.", std::strerror(errno));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  return attach(made.number(), reinterpret_cast<const sockaddr*>(&address), size) == 0 ? std::move(made) : Descriptor();
}

bool is_own_user(const Descriptor& socket) {
  ucred other{};
  socklen_t size = sizeof other;
  return getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 && other.uid == geteuid();
}

Descriptor listen_at(const std::string& name) {
  Descriptor listener = socket_at(name, bind);
  if (!listener.is_open() || listen(listener.number(), SOMAXCONN) != 0) {
    fail(Exit::error, "cannot listen for the other processes: {}.", std::strerror(errno));
  }
  return listener;
}

/// Empty if nobody of this user listens there.
std::vector<Descriptor> connect_to_first(const std::string& name, int index) {
  std::vector<Descriptor> sockets;
  if (Descriptor socket = socket_at(name, connect); is_own_user(socket)) {
    send_bytes(socket, &index, sizeof index);
    sockets.push_back(std::move(socket));
  }
  return sockets;
}

std::vector<Descriptor> accept_the_others(const Descriptor& listener, int count) {
  std::vector<Descriptor> sockets(static_cast<std::size_t>(count - 1));
  while (!std::ranges::all_of(sockets, &Descriptor::is_open)) {
    Descriptor caller(static_cast<int>(TEMP_FAILURE_RETRY(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC))));
    if (!caller.is_open()) fail(Exit::error, "cannot connect the processes: {}.", std::strerror(errno));
    int index = 0;
    if (is_own_user(caller)) receive_bytes(caller, &index, sizeof index);
    if (index > 0 && index < count) sockets[static_cast<std::size_t>(index - 1)] = std::move(caller);
  }
  return sockets;
}

struct MappedSegment final : SharedSegment {
  Memory mapping;
};

}  // namespace

std::unique_ptr<SocketProcesses> SocketProcesses::start(const Launch& launch) {
  std::vector<Descriptor> sockets;
  if (launch.index == 0) sockets = accept_the_others(listen_at(launch.socket_name), launch.count);
  while (launch.index != 0 && (sockets = connect_to_first(launch.socket_name, launch.index)).empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return std::make_unique<SocketProcesses>(launch.index, launch.count, std::move(sockets));
}

std::unique_ptr<SocketProcesses> SocketProcesses::join(Processes& all, int group) {
  const std::vector<int> groups = all.exchange(group);
  const auto index = static_cast<int>(std::count(groups.begin(), groups.begin() + all.index(), group));
  const auto count = static_cast<int>(std::ranges::count(groups, group));
  std::array<char, 64> name{};
  set_text(name, random_socket_name());
  const Descriptor listener = index == 0 && count > 1 ? listen_at(name.data()) : Descriptor();
  name = all.exchange(name)[static_cast<std::size_t>(std::ranges::find(groups, group) - groups.begin())];
  std::vector<Descriptor> sockets;
  if (index != 0) sockets = connect_to_first(name.data(), index);
  if (std::ranges::count(all.exchange<char>(index != 0 && sockets.empty() ? 1 : 0), 1) > 0) return nullptr;
  if (index == 0) sockets = accept_the_others(listener, count);
  return std::make_unique<SocketProcesses>(index, count, std::move(sockets));
}

void SocketProcesses::broadcast(void* data, std::size_t bytes) {
  for (const Descriptor& socket : sockets_) {
    index_ == 0 ? send_bytes(socket, data, bytes) : receive_bytes(socket, data, bytes);
  }
}

void SocketProcesses::all_gather(void* all, std::size_t bytes) {
  auto* part = static_cast<std::byte*>(all) + bytes * static_cast<std::size_t>(index_);
  for (const Descriptor& socket : sockets_) {
    index_ == 0 ? receive_bytes(socket, part += bytes, bytes) : send_bytes(socket, part, bytes);
  }
  broadcast(all, bytes * static_cast<std::size_t>(count_));
}

std::vector<std::string> SocketProcesses::gather(const std::string& mine) {
  const std::vector<std::size_t> sizes = exchange(mine.size());
  if (index_ != 0) {
    send_bytes(sockets_.front(), mine.data(), mine.size());
    return {};
  }
  std::vector<std::string> texts{mine};
  for (const Descriptor& socket : sockets_) {
    std::string& text = texts.emplace_back(sizes[texts.size()], '\0');
    receive_bytes(socket, text.data(), text.size());
  }
  return texts;
}

std::unique_ptr<Processes> SocketProcesses::split(int group) {
  std::unique_ptr<Processes> members = join(*this, group);
  if (!members) fail(Exit::error, "cannot connect the processes of a group.");
  return members;
}

Descriptor SocketProcesses::pass(int owner, Descriptor mine) {
  const auto receive_from = [](const Descriptor& socket) {
    std::optional<Descriptor> received = receive_descriptor(socket);
    if (!received) await_supervisor();
    return std::move(*received);
  };
  if (index_ == 0 && owner != 0) mine = receive_from(sockets_[static_cast<std::size_t>(owner - 1)]);
  if (index_ == 0 || index_ == owner) {
    for (const Descriptor& socket : sockets_) {
      if (!send_descriptor(socket, mine.number()) && !send_descriptor(socket, -1)) await_supervisor();
    }
  }
  if (index_ != 0) mine = receive_from(sockets_.front());
  barrier();  // The kernel limits the descriptors that are on their way.
  return mine;
}

std::unique_ptr<SharedSegment> SocketProcesses::share(std::uint64_t bytes) {
  if (count_ == 1) return nullptr;
  const std::uint64_t total = bytes * static_cast<std::uint64_t>(count_);
  const auto require = [&](bool has_worked) {
    if (has_worked) return;
    fail(errno == ENOMEM || errno == EFBIG ? Exit::usage : Exit::error,
         "cannot allocate {} of shared memory: {}. Use smaller sizes, or raise `ulimit -v` or `ulimit -f`.",
         rounded_size(static_cast<double>(total)), std::strerror(errno));
  };
  Descriptor file(index_ == 0 ? memfd_create("collrun", MFD_CLOEXEC) : -1);
  if (index_ == 0) require(file.is_open() && ftruncate(file.number(), static_cast<off_t>(total)) == 0);
  file = pass(0, std::move(file));
  void* const start = mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  require(start != MAP_FAILED);
  auto segment = std::make_unique<MappedSegment>();
  segment->mapping = Memory(start, [total](void* pages) { munmap(pages, total); });
  for (std::uint64_t offset = 0; offset < total; offset += bytes) {
    segment->parts.push_back(static_cast<std::byte*>(start) + offset);
  }
  return segment;
}

}  // namespace collrun::runner
