#include "peer_group/socket_processes.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <thread>

#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "peer_group/device_facts.hpp"

namespace collrun::runner {
namespace {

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

struct MappedSegment final : SharedSegment {
  Memory mapping;
};

}  // namespace

void SocketProcesses::lose(const Descriptor& socket) const {
  const auto place = std::ranges::find(sockets_, socket.number(), &Descriptor::number) - sockets_.begin();
  waits_.on_lost_connection(index_ == 0 ? static_cast<int>(place) + 1 : 0);
  std::abort();  // GCC ignores [[noreturn]] in a virtual call.
}

void SocketProcesses::send_bytes(const Descriptor& socket, const void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        send(socket.number(), static_cast<const char*>(data) + done, bytes - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) lose(socket);
    if (count < 0) waits_.await(socket, POLLOUT);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void SocketProcesses::receive_bytes(const Descriptor& socket, void* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    waits_.await(socket, POLLIN);
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket.number(), static_cast<char*>(data) + done, bytes - done));
    if (count <= 0) lose(socket);
    done += static_cast<std::size_t>(count);
  }
}

bool SocketProcesses::connect_to_first(const std::string& name) {
  Descriptor socket = socket_at(name, connect);
  if (!is_own_user(socket)) return false;
  send_bytes(sockets_.emplace_back(std::move(socket)), &index_, sizeof index_);
  return true;
}

void SocketProcesses::accept_the_others(const Descriptor& listener) {
  sockets_.resize(static_cast<std::size_t>(count_ - 1));
  while (!std::ranges::all_of(sockets_, &Descriptor::is_open)) {
    waits_.await(listener, POLLIN);
    Descriptor caller(static_cast<int>(TEMP_FAILURE_RETRY(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC))));
    if (!caller.is_open()) fail(Exit::error, "cannot connect the processes: {}.", std::strerror(errno));
    int index = 0;
    if (is_own_user(caller)) receive_bytes(caller, &index, sizeof index);
    if (index > 0 && index < count_) sockets_[static_cast<std::size_t>(index - 1)] = std::move(caller);
  }
}

std::unique_ptr<SocketProcesses> SocketProcesses::start(const std::string& socket_name, int index, int count) {
  auto started = std::make_unique<SocketProcesses>(index, count, SocketWaits::under_supervisor());
  if (index == 0) started->accept_the_others(listen_at(socket_name));
  while (index != 0 && !started->connect_to_first(socket_name))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return started;
}

std::unique_ptr<SocketProcesses> SocketProcesses::join(Processes& all, int group) {
  const std::vector<int> groups = all.exchange(group);
  const auto index = static_cast<int>(std::count(groups.begin(), groups.begin() + all.index(), group));
  const auto count = static_cast<int>(std::ranges::count(groups, group));
  std::array<char, 64> name{};
  set_text(name, random_socket_name());
  const Descriptor listener = index == 0 && count > 1 ? listen_at(name.data()) : Descriptor();
  name = all.exchange(name)[static_cast<std::size_t>(std::ranges::find(groups, group) - groups.begin())];
  auto joined = std::make_unique<SocketProcesses>(index, count, all.waits());
  const bool is_cut_off = index != 0 && !joined->connect_to_first(name.data());
  if (std::ranges::count(all.exchange<char>(is_cut_off ? 1 : 0), 1) > 0) return nullptr;
  if (index == 0) joined->accept_the_others(listener);
  return joined;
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
  const auto receive_from = [this](const Descriptor& socket) {
    waits_.await(socket, POLLIN);
    std::optional<Descriptor> received = receive_descriptor(socket);
    if (!received) lose(socket);
    return std::move(*received);
  };
  if (index_ == 0 && owner != 0) mine = receive_from(sockets_[static_cast<std::size_t>(owner - 1)]);
  if (index_ == 0 || index_ == owner) {
    for (const Descriptor& socket : sockets_) {
      if (!send_descriptor(socket, mine.number()) && !send_descriptor(socket, -1)) lose(socket);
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
