#include "ranks/mpi/supervisor_network.hpp"

#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <list>
#include <random>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/numbers.hpp"

namespace collrun::runner {
namespace {

/// An IPv4 or IPv6 address with its port.
union Endpoint {
  sockaddr any;
  sockaddr_in ipv4;
  sockaddr_in6 ipv6;

  [[nodiscard]] bool is_ipv6() const { return any.sa_family == AF_INET6; }
  [[nodiscard]] socklen_t size() const { return is_ipv6() ? sizeof ipv6 : sizeof ipv4; }
  in_port_t& port() { return is_ipv6() ? ipv6.sin6_port : ipv4.sin_port; }
  bool operator==(const Endpoint& other) const { return std::memcmp(this, &other, size()) == 0; }
};

/// A host, as far as the network is concerned.
struct HostAddresses {
  std::array<char, 72> name{};
  std::array<Endpoint, 32> addresses{};  // Without ports. Loopback and link-local ones are left out.
  std::size_t count = 0;

  [[nodiscard]] bool has(const Endpoint& address) const {
    return std::find(addresses.begin(), addresses.begin() + count, address) != addresses.begin() + count;
  }
  bool operator==(const HostAddresses&) const = default;
};

using ConnectionKey = std::array<std::uint32_t, 4>;

struct ListenerAddress {
  ConnectionKey key{};
  in_port_t port = 0;  // 0 if process 0 cannot listen.
};

struct Handshake {
  ConnectionKey key{};
  int index = 0;
};

HostAddresses own_addresses() {
  HostAddresses host;
  host_name().copy(host.name.data(), host.name.size() - 1);
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return host;
  for (const ifaddrs* one = interfaces; one != nullptr && host.count < host.addresses.size(); one = one->ifa_next) {
    if (one->ifa_addr == nullptr || (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    Endpoint address{.any = *one->ifa_addr};
    if (address.any.sa_family != AF_INET && !address.is_ipv6()) continue;
    std::memcpy(&address, one->ifa_addr, address.size());
    if (!address.is_ipv6() || !IN6_IS_ADDR_LINKLOCAL(&address.ipv6.sin6_addr)) host.addresses[host.count++] = address;
  }
  freeifaddrs(interfaces);
  return host;
}

Endpoint ipv4_endpoint(in_addr_t address) { return {.ipv4 = {.sin_family = AF_INET, .sin_addr = {htonl(address)}}}; }

Descriptor tcp_socket(const Endpoint& endpoint) {
  return Descriptor(socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_socket_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.number(), level, name, &value, sizeof value);
}

/// Returns a closed descriptor if it cannot listen.
Descriptor listen_for_supervisors(bool on_all_interfaces, in_port_t& port) {
  std::vector<Endpoint> choices{ipv4_endpoint(INADDR_LOOPBACK)};
  if (on_all_interfaces) choices = {{.ipv6 = {.sin6_family = AF_INET6}}, ipv4_endpoint(INADDR_ANY)};
  for (Endpoint& endpoint : choices) {
    Descriptor listener = tcp_socket(endpoint);
    if (endpoint.is_ipv6()) set_socket_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    socklen_t size = endpoint.size();
    if (bind(listener.number(), &endpoint.any, size) == 0 && listen(listener.number(), SOMAXCONN) == 0 &&
        getsockname(listener.number(), &endpoint.any, &size) == 0) {
      port = endpoint.port();
      return listener;
    }
  }
  return Descriptor();
}

/// Waits a moment for any of `sockets`. False once the deadline has passed.
bool await_sockets(std::vector<pollfd>& sockets, double deadline) {
  poll(sockets.data(), sockets.size(), 50);
  return steady_seconds() < deadline;
}

/// Whether the caller has sent something. If that was the key, it is moved to `admitted`.
bool read_handshake(Descriptor& caller, const ConnectionKey& key, std::map<int, Descriptor>& admitted) {
  Handshake handshake;
  const ssize_t size = recv(caller.number(), &handshake, sizeof handshake, MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return false;
  if (size == sizeof handshake && handshake.key == key) admitted.emplace(handshake.index, std::move(caller));
  return true;
}

/// By process. Other programs that connect and send nothing hold up nobody, and cannot use up the descriptors.
std::map<int, Descriptor> accept_supervisors(const Descriptor& listener, const ConnectionKey& key, int count,
                                             double deadline) {
  constexpr int callers_per_round = 64;
  std::map<int, Descriptor> admitted;
  std::list<Descriptor> callers;
  for (bool has_time = listener.is_open(); has_time && std::ssize(admitted) < count - 1;) {
    std::vector<pollfd> watched{{listener.number(), POLLIN, 0}};
    for (const Descriptor& caller : callers) watched.push_back({caller.number(), POLLIN, 0});
    has_time = await_sockets(watched, deadline);
    for (int taken = 0; taken < callers_per_round; ++taken) {
      Descriptor caller(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!caller.is_open()) break;
      callers.push_back(std::move(caller));
    }
    callers.remove_if([&](Descriptor& caller) { return read_handshake(caller, key, admitted); });
    while (std::ssize(callers) + std::ssize(admitted) > count + 4 * callers_per_round) callers.pop_front();
  }
  return admitted;
}

/// Tries all the addresses at once, since some may lead nowhere. Returns a closed descriptor if none answers.
Descriptor connect_to_any(std::vector<Endpoint> endpoints, in_port_t port, double deadline) {
  std::vector<Descriptor> sockets;
  std::vector<pollfd> watched;
  for (Endpoint& endpoint : endpoints) {
    endpoint.port() = port;
    Descriptor socket = tcp_socket(endpoint);
    if (connect(socket.number(), &endpoint.any, endpoint.size()) != 0 && errno != EINPROGRESS) continue;
    watched.push_back({socket.number(), POLLOUT, 0});
    sockets.push_back(std::move(socket));
  }
  for (bool has_time = true; has_time && std::ranges::any_of(watched, [](const pollfd& one) { return one.fd >= 0; });) {
    has_time = await_sockets(watched, deadline);
    for (std::size_t place = 0; place < watched.size(); ++place) {
      if (watched[place].revents == POLLOUT) return std::move(sockets[place]);
      if (watched[place].revents != 0) watched[place].fd = -1;
    }
  }
  return Descriptor();
}

/// An address that both hosts have, such as that of Docker's bridge, would lead to this one.
std::vector<Endpoint> ways_to(const HostAddresses& target, const HostAddresses& own) {
  if (target == own) return {ipv4_endpoint(INADDR_LOOPBACK)};
  std::vector<Endpoint> ways(target.addresses.begin(), target.addresses.begin() + target.count);
  std::erase_if(ways, [&](const Endpoint& address) { return own.has(address); });
  return ways;
}

}  // namespace

void connect_supervisors(Processes& processes, Worker& worker) {
  const bool leads = processes.index() == 0;
  const HostAddresses own = own_addresses();
  HostAddresses leader = own;
  processes.broadcast(&leader, sizeof leader);
  const std::vector<char> is_remote = processes.exchange<char>(leader == own ? 0 : 1);
  const std::vector<std::string> names = processes.gather(worker.launch.who());

  ListenerAddress address;
  Descriptor listener;
  if (leads) {
    std::random_device entropy;
    std::ranges::generate(address.key, std::ref(entropy));
    listener = listen_for_supervisors(std::ranges::count(is_remote, 1) > 0, address.port);
  }
  processes.broadcast(&address, sizeof address);

  const double deadline = steady_seconds() + std::min(10.0, worker.watchdog.startup_seconds / 2);
  std::map<int, Descriptor> connections;
  if (leads) {
    connections = accept_supervisors(listener, address.key, processes.count(), deadline);
  } else if (address.port != 0) {
    const Descriptor& connection = connections[0] = connect_to_any(ways_to(leader, own), address.port, deadline);
    const Handshake handshake{address.key, processes.index()};
    send(connection.number(), &handshake, sizeof handshake, MSG_NOSIGNAL);
  }
  bool is_complete = std::ssize(connections) == processes.count() - 1;
  processes.broadcast(&is_complete, sizeof is_complete);
  if (!is_complete) {
    if (leads)
      worker.log.warn("not every process can reach MPI rank 0 by TCP, so a failure takes longer to be reported.");
    return worker.socket.send(PeersUnreachable{});
  }
  for (const auto& [index, connection] : connections) {
    fcntl(connection.number(), F_SETFL, 0);
    set_socket_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
    // So that a host that is lost ends the connection, after some minutes.
    set_socket_option(connection, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_socket_option(connection, IPPROTO_TCP, TCP_KEEPIDLE, 60);
    worker.socket.send(PeerConnected{index, leads ? names[static_cast<std::size_t>(index)] : ""}, connection.number());
  }
  // No worker goes on, and so perhaps fails, before every supervisor has its connections.
  processes.barrier();
}

void keep_pmix_connection_open(SupervisorSocket& supervisor) {
  // Such as PMIX_SERVER_URI4=pmix-server.125;tcp4://127.0.0.1:40099
  std::string port;
  for (const auto& [name, address] : environment_with_prefix("PMIX_SERVER_URI")) {
    if (address.find(";tcp") != std::string::npos) port = address.substr(address.rfind(':') + 1);
  }
  if (port.empty()) return;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = whole_number<int>(entry.path().filename().string()).value_or(-1);
    Endpoint peer{};
    socklen_t size = sizeof peer;
    const bool is_tcp =
        getpeername(descriptor, &peer.any, &size) == 0 && (peer.any.sa_family == AF_INET || peer.is_ipv6());
    if (is_tcp && std::to_string(ntohs(peer.port())) == port) supervisor.send(KeepOpen{}, descriptor);
  }
}

}  // namespace collrun::runner
