#include "peer_group/processes.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// Equal in all processes, since they run one program.
std::uint64_t hash_of_bytes(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

/// The first of `facts` that `others` lacks, in quotes.
std::string first_not_in(const std::vector<std::string>& facts, const std::vector<std::string>& others) {
  const std::set<std::string> known(others.begin(), others.end());
  const auto found = std::find_if(facts.begin(), facts.end(), [&](const auto& fact) { return !known.contains(fact); });
  return found == facts.end() ? "" : "'" + *found + "'";
}

std::string contrast(const std::vector<std::string>& mine, const std::vector<std::string>& first) {
  const std::string only_mine = first_not_in(mine, first);
  const std::string only_first = first_not_in(first, mine);
  if (only_mine.empty() && only_first.empty()) return "this one has them in another order than the first";
  if (only_mine.empty()) return "this one lacks " + only_first;
  if (only_first.empty()) return "the first lacks " + only_mine;
  return fmt::format("this one has {} and the first has {}", only_mine, only_first);
}

}  // namespace

void SocketWaits::await(const Descriptor& socket, short events) const {
  pollfd watched{socket.number(), events, 0};
  TEMP_FAILURE_RETRY(poll(&watched, 1, -1));
}

void SocketWaits::on_lost_connection(int /*process*/) const {
  for (;;) pause();
}

const SocketWaits& SocketWaits::under_supervisor() {
  static const SocketWaits waits;
  return waits;
}

void require_agreement(Processes& processes, const std::vector<std::string>& facts, Exit code, std::string_view topic,
                       std::string_view cure) {
  if (processes.count() == 1) return;
  std::string mine;
  for (const std::string& fact : facts) mine += printable(fact) + "\n";
  const auto all = processes.exchange(std::array<std::uint64_t, 2>{hash_of_bytes(mine), mine.size()});
  const auto odd = std::find_if(all.begin(), all.end(), [&](const auto& one) { return one != all.front(); });
  if (odd == all.end()) return;

  std::string first = mine;
  first.resize(all.front()[1]);
  processes.broadcast(first.data(), first.size());
  if (processes.index() == odd - all.begin()) {
    fail(code, "the processes have different {}: {}. {}", topic,
         contrast(split(mine + ".", '\n'), split(first + ".", '\n')), cure);
  }
  processes.barrier();  // The odd process never comes, and its failure ends this one.
}

std::string digest(std::string_view bytes) { return fmt::format("{:016x}", hash_of_bytes(bytes)); }

}  // namespace collrun::runner
