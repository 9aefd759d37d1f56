#include "supervise/peers.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "base/output.hpp"
#include "base/serialize.hpp"
#include "base/signals.hpp"

namespace collrun::runner {

namespace {

/// For a supervisor to answer, which takes it a few seconds if its worker is stuck.
constexpr double peer_answer_seconds = 10;
/// The same, where it has to kill a worker that is inside a driver.
constexpr double peer_exit_seconds = 20;

}  // namespace

Peers::Peers(const Launch& launch) : leads_(launch.index == 0) {
  rlimit files{};
  if (!leads_ || launch.count == 1 || getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::min(files.rlim_max, files.rlim_cur + static_cast<rlim_t>(launch.count));
  setrlimit(RLIMIT_NOFILE, &files);
}

void Peers::add(Descriptor connection, int index, const std::string& who) {
  if (!connection.is_open()) return;
  peers_.push_back({Channel(std::move(connection)), index, who});
  if (leads_ && must_stop_) send_line(peers_.back().channel.socket(), serialize<PeerMessage>(StopOrder{}));
}

void Peers::warn(const std::string& text) {
  constexpr std::size_t max_forwarded = 100;
  if (!warnings_.insert(text).second) return;
  if (leads_ || is_cut_off_) return print_error("warning: " + text);
  if (warnings_.size() <= max_forwarded) send_to_all(LogLine{text, true});
}

void Peers::excuse(const Excuse& excuse) {
  excuse_ends_[excuse.source] = steady_seconds() + excuse.seconds;
  send_to_all(excuse);
}

bool Peers::is_excused() const {
  return std::ranges::any_of(excuse_ends_, [](const auto& entry) { return steady_seconds() < entry.second; });
}

void Peers::listen(double seconds) {
  std::vector<pollfd> watched;
  watched.reserve(peers_.size());
  for (const Peer& peer : peers_) {
    watched.push_back({peer.channel.has_ended() ? -1 : peer.channel.socket().number(), POLLIN, 0});
  }
  if (poll(watched.data(), watched.size(), static_cast<int>(seconds * 1000)) <= 0) return;
  for (std::size_t place = 0; place < peers_.size(); ++place) {
    if (watched[place].revents == 0) continue;
    Peer& peer = peers_[place];
    for (const std::string& line : peer.channel.receive()) {
      if (const std::optional<PeerMessage> message = deserialize<PeerMessage>(line)) handle(peer, *message);
    }
    if (!peer.channel.has_ended() || peer.has_reported) continue;
    if (leads_) {
      note_ending(peer, {Cause::lost_supervisor, Exit::error, "the process was killed, or its host is lost."});
    }
    must_stop_ = true;
  }
}

void Peers::handle(Peer& peer, const PeerMessage& message) {
  if (const auto* line = std::get_if<LogLine>(&message)) return warn(line->text);
  if (const auto* ending = std::get_if<Ending>(&message)) return note_ending(peer, *ending);
  if (const auto* other = std::get_if<Excuse>(&message)) {
    excuse_ends_[other->source] = steady_seconds() + other->seconds;
    if (leads_) send_to_all(*other);
    return;
  }
  if (const auto* order = std::get_if<ExitOrder>(&message)) exit_order_ = *order;
  must_stop_ = true;
}

void Peers::note_ending(Peer& peer, Ending ending) {
  peer.has_reported = true;
  ending.index = peer.index;
  ending.who = peer.who;
  if (ending.cause != Cause::finished) stop_all();
  endings_.push_back(std::move(ending));
}

void Peers::send_to_all(const PeerMessage& message) {
  for (const Peer& peer : peers_) send_line(peer.channel.socket(), serialize(message));
}

void Peers::stop_all() {
  if (!std::exchange(must_stop_, true)) send_to_all(StopOrder{});
}

bool Peers::listen_until(const std::function<bool()>& is_done, double seconds) {
  // Time spent suspended, as by `scontrol suspend`, does not count.
  constexpr double slice_seconds = 0.05;
  while (!is_done() && seconds > 0) {
    const double start = steady_seconds();
    listen(slice_seconds);
    seconds -= std::min(steady_seconds() - start, 10 * slice_seconds);
  }
  return is_done();
}

bool Peers::have_all_closed() const {
  return std::ranges::all_of(peers_, [](const Peer& peer) { return peer.channel.has_ended(); });
}

std::vector<Ending> Peers::gather(const Ending& own, double seconds_to_finish) {
  endings_.push_back(own);
  // After a signal there may be only a second left, and the files need it.
  const auto is_over = [&] { return endings_.size() > peers_.size() || stop_signal() != 0; };
  if (own.cause == Cause::finished) listen_until([&] { return is_over() || must_stop_; }, seconds_to_finish);
  stop_all();
  listen_until(is_over, peer_answer_seconds);
  for (Peer& peer : peers_) {
    if (peer.has_reported || stop_signal() != 0) continue;
    one_did_not_answer_ = true;
    note_ending(peer, {.cause = Cause::timeout, .code = Exit::timeout, .text = "it did not end.", .answered = false});
  }
  return endings_;
}

bool Peers::release(int status) {
  stop_all();
  const bool all_will_exit = !one_did_not_answer_ && listen_until([&] { return have_all_closed(); }, peer_exit_seconds);
  send_to_all(ExitOrder{status, all_will_exit});
  return all_will_exit;
}

bool Peers::report(const Ending& own, double seconds) {
  send_to_all(own);
  return listen_until([&] { return must_stop_; }, seconds + peer_answer_seconds);
}

ExitOrder Peers::await_release() {
  shutdown(peers_.front().channel.socket().number(), SHUT_WR);
  // Process 0 may wait for the reader of an output, for as long as the user lets it.
  while (!have_all_closed() && stop_signal() == 0) listen(1);
  listen_until([&] { return have_all_closed(); }, peer_exit_seconds);
  return exit_order_;
}

}  // namespace collrun::runner
