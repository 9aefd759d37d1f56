#include "communicator/rank_watch.hpp"

#include <poll.h>

#include <csignal>

#include "base/clock.hpp"
#include "spec/operands.hpp"

namespace collrun::runner {
namespace {

constexpr int look_milliseconds = 10;
/// For the other ranks to learn of a failure, or for a rank to say why it has closed a connection.
constexpr double notice_seconds = 1;

/// Time spent suspended, as after Ctrl-Z, counts for little.
double seconds_since(double& last) {
  const double now = steady_seconds();
  return std::min(now - std::exchange(last, now), 0.5);
}

}  // namespace

/// All zero at first.
struct RankWatch::SharedState {
  pthread_mutex_t life;
  std::atomic<Presence> presence;
  std::atomic<std::uint64_t> beats;
  std::atomic<double> excused_until;
  std::atomic<bool> knows_of_failure;
  std::atomic<bool> is_writing_failure;
  std::array<char, 1024> failure;

  /// Rank 0's serves all: 1 more than the first rank whose `failure` is written.
  alignas(128) std::atomic<int> reporter;

  alignas(128) std::atomic<std::uint64_t> steps;
  /// Of the latest steps: half of the step's number, and half of its digest.
  std::array<std::atomic<std::uint64_t>, 4096> digests;
};

RankWatch::SharedState& RankWatch::state_of(int rank) const {
  return *reinterpret_cast<SharedState*>(states_[static_cast<std::size_t>(rank)]);
}

RankWatch::~RankWatch() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  ending_.notify_all();
  thread_.join();
}

void RankWatch::start(Processes& processes) {
  const std::uint64_t bytes = in_whole_pages(sizeof(SharedState));
  segment_ = processes.share(bytes);
  if (segment_) {
    states_ = segment_->parts;
  } else {
    lone_state_.resize(bytes + alignof(SharedState));
    void* start = lone_state_.data();
    std::size_t room = lone_state_.size();
    states_ = {static_cast<std::byte*>(std::align(alignof(SharedState), bytes, start, room))};
  }
  // The application's signals are for its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::shared_ptr<void> restore(nullptr, [&](void* /*none*/) { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  thread_ = std::thread([this] { keep_watch(); });
  while (state_of(rank_).presence == Presence::arriving) std::this_thread::yield();
}

void RankWatch::keep_watch() {
  SharedState& mine = state_of(rank_);
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mine.life, &attributes);
  pthread_mutexattr_destroy(&attributes);
  pthread_mutex_lock(&mine.life);
  mine.presence = Presence::present;

  std::vector<Observed> peers(static_cast<std::size_t>(size_));
  std::uint64_t waits = 0;
  double waited_seconds = 0;
  double last = steady_seconds();
  std::unique_lock lock(mutex_);
  while (!ending_.wait_for(lock, std::chrono::milliseconds(look_milliseconds), [&] { return is_ending_; })) {
    ++mine.beats;
    const double seconds = seconds_since(last);
    const double counted = is_any_excused() ? 0 : seconds;
    for (int peer = 0; peer < size_; ++peer) {
      if (peer != rank_) look_at_peer(peer, peers[static_cast<std::size_t>(peer)], counted);
    }
    const bool is_same_wait = std::exchange(waits, waits_) == waits_ && waits % 2 == 1;
    waited_seconds = is_same_wait ? waited_seconds + counted : 0;
    // A little later than the reports that can name a peer.
    if (waited_seconds > timeout_seconds_ + 0.1) {
      report(
          fmt::format("the calls of rank {} had not completed after {:g} s. Every rank must make them, or replay them.",
                      rank_, timeout_seconds_));
    }
    if (state_of(0).reporter != 0) pass_failure_on(peers, seconds);
  }
  mine.presence = Presence::left;
  pthread_mutex_unlock(&mine.life);
}

void RankWatch::look_at_peer(int peer, Observed& seen, double seconds) const {
  SharedState& other = state_of(peer);
  if (other.presence == Presence::present && !seen.is_dead) {
    const int status = pthread_mutex_trylock(&other.life);
    if (status == 0 || status == EOWNERDEAD) pthread_mutex_unlock(&other.life);
    seen.is_dead = status != EBUSY && other.presence == Presence::present;
  }
  const bool has_left = other.presence == Presence::left;
  const std::uint64_t own_steps = state_of(rank_).steps;
  const std::uint64_t steps = other.steps;
  const std::uint64_t beats = other.beats;
  const bool is_behind = steps < own_steps;
  seen.behind_seconds = std::exchange(seen.steps, steps) == steps && is_behind ? seen.behind_seconds + seconds : 0;
  seen.silent_seconds = std::exchange(seen.beats, beats) == beats ? seen.silent_seconds + seconds : 0;

  if (seen.is_dead) {
    report(fmt::format("rank {} has died.", peer));
  } else if (has_left && (is_behind || seen.silent_seconds > timeout_seconds_)) {
    // A rank that is not behind has left calls that will complete, but a graph's next replay would not.
    report(fmt::format("rank {} has ended its communicator.", peer));
  } else if (seen.behind_seconds > timeout_seconds_) {
    report(fmt::format("rank {} has kept rank {} waiting for {:g} s. It has not made the same call.", peer, rank_,
                       timeout_seconds_));
  } else if (seen.silent_seconds > timeout_seconds_) {
    report(fmt::format("rank {} has been stopped for {:g} s.", peer, timeout_seconds_));
  }
}

void RankWatch::pass_failure_on(const std::vector<Observed>& peers, double seconds) {
  StopWords* const words = words_;
  if (words != nullptr) std::atomic_ref(words->failed).store(1);
  state_of(rank_).knows_of_failure = true;
  bool all_know = true;
  for (int peer = 0; peer < size_; ++peer) {
    const SharedState& other = state_of(peer);
    all_know = all_know && (other.knows_of_failure || other.presence != Presence::present ||
                            peers[static_cast<std::size_t>(peer)].is_dead);
  }
  if (words != nullptr && known_seconds_ > abort_delay_seconds) std::atomic_ref(words->abort_word).store(1);
  // The first look at which all know counts for nothing, since they may have learned it just now.
  if (all_know || failed_seconds_ > notice_seconds) known_seconds_ += known_seconds_ > 0 ? seconds : 1e-9;
  failed_seconds_ += seconds;
}

bool RankWatch::is_any_excused() const {
  const double now = steady_seconds();
  for (int rank = 0; rank < size_; ++rank) {
    if (now < state_of(rank).excused_until) return true;
  }
  return false;
}

void RankWatch::excuse(double seconds) { state_of(rank_).excused_until = steady_seconds() + std::min(seconds, 3600.0); }

void RankWatch::begin_step(std::uint64_t digest, const std::function<std::string()>& what) {
  throw_if_failed();
  SharedState& mine = state_of(rank_);
  const std::uint64_t step = mine.steps.load(std::memory_order_relaxed) + 1;
  const std::uint64_t entry = step << 32U | (digest & UINT32_MAX);
  const std::size_t place = step % mine.digests.size();
  // If any two ranks differ then two neighbours do, and the later of those sees the other's entry.
  mine.digests[place] = entry;
  mine.steps.store(step, std::memory_order_release);
  for (const int peer : {rank_ - 1, rank_ + 1}) {
    const std::uint64_t other = peer >= 0 && peer < size_ ? state_of(peer).digests[place].load() : entry;
    if (other == entry || other >> 32U != entry >> 32U) continue;
    report(fmt::format("rank {} made {}, and rank {} made another call, or the same on other memory.", rank_, what(),
                       peer));
    throw_if_failed();
  }
}

void RankWatch::wait_for(const std::function<void()>& action) {
  ++waits_;
  try {
    action();
  } catch (...) {
    ++waits_;
    throw;
  }
  ++waits_;
}

void RankWatch::report(const std::string& text) const {
  if (states_.empty()) return;
  SharedState& mine = state_of(rank_);
  std::atomic<int>& reporter = state_of(0).reporter;
  if (reporter != 0) return;
  if (mine.is_writing_failure.exchange(true)) {
    while (reporter == 0) std::this_thread::yield();  // This rank's other thread is a few instructions from there.
    return;
  }
  set_text(mine.failure, text);
  int nobody = 0;
  reporter.compare_exchange_strong(nobody, rank_ + 1);
}

std::string RankWatch::failure_text() const {
  std::string text = state_of(state_of(0).reporter - 1).failure.data();
  StopWords* const words = words_;
  if (words != nullptr && text.starts_with("the calls of") &&
      std::atomic_ref(words->wait_record.recorded).load() != 0) {
    text += fmt::format(" Rank {} was waiting for rank {}.", rank_, words->wait_record.peer);
  }
  return text;
}

void RankWatch::throw_if_failed() const {
  if (!states_.empty() && state_of(0).reporter != 0) throw Failure(Exit::communication, failure_text());
}

void RankWatch::await(const Descriptor& socket, short events) const {
  pollfd watched{socket.number(), events, 0};
  double last = steady_seconds();
  for (double waited = 0; poll(&watched, 1, look_milliseconds) <= 0;) {
    throw_if_failed();
    const double seconds = seconds_since(last);
    if (states_.empty() || !is_any_excused()) waited += seconds;
    if (waited < timeout_seconds_ + notice_seconds) continue;
    fail(Exit::communication, "rank {} has waited for the others for {:g} s.", rank_, timeout_seconds_);
  }
}

void RankWatch::on_lost_connection(int process) const {
  for (const double deadline = steady_seconds() + notice_seconds; !states_.empty() && steady_seconds() < deadline;) {
    throw_if_failed();
    std::this_thread::sleep_for(std::chrono::milliseconds(look_milliseconds));
  }
  fail(Exit::communication, "rank {} has closed its connection.", process);
}

}  // namespace collrun::runner
