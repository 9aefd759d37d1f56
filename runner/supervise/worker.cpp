#include "supervise/worker.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/serialize.hpp"
#include "supervise/channel.hpp"
#include "supervise/python_plugins.hpp"

namespace collrun::runner {

void SupervisorSocket::send(const WorkerMessage& message, int attachment) {
  const std::scoped_lock lock(mutex_);
  if (send_line(socket_, serialize(message), attachment)) return;
  for (;;) pause();  // The supervisor has stopped listening, and is about to end this process.
}

void SupervisorSocket::send_last(const std::function<WorkerEnded()>& last) {
  mutex_.lock();
  send(last());
  for (;;) pause();
}

bool SupervisorSocket::awaits_stop_request() {
  char request = 0;
  return TEMP_FAILURE_RETRY(read(socket_.number(), &request, 1)) == 1;
}

void Watchdog::beat() {
  const double now = steady_seconds();
  if (now - last_beat_.load(std::memory_order_relaxed) < timeout_seconds / 16) return;
  last_beat_.store(now, std::memory_order_relaxed);
  socket_.send(Heartbeat{});
}

void Watchdog::excuse(int source, double seconds) {
  const std::scoped_lock lock(excuse_mutex_);
  const double now = steady_seconds();
  excuse_ends_[source] = now + seconds;
  granted_seconds_ -= std::max(excused_until_ - now, 0.0);
  excused_until_ = now;
  for (const auto& entry : excuse_ends_) excused_until_ = std::max(excused_until_, entry.second);
  granted_seconds_ += excused_until_ - now;
  socket_.send(Excuse{source, seconds});
}

double Watchdog::excused_seconds() const {
  const std::scoped_lock lock(excuse_mutex_);
  return granted_seconds_ - std::max(excused_until_ - steady_seconds(), 0.0);
}

void Watchdog::on_stop(std::function<std::string()> handler) {
  const std::scoped_lock lock(handler_mutex_);
  stop_handler_ = std::move(handler);
}

void Watchdog::serve_stop_request() {
  if (!socket_.awaits_stop_request()) return;
  handler_mutex_.lock();  // For good, so that the ranks that the handler looks at are never destroyed.
  const std::string stacks = python_stacks();  // Before the ranks leave their waits.
  socket_.send_last([&] {
    return WorkerEnded{WorkerEnded::How::stopped, (stop_handler_ ? stop_handler_() : "") + stacks};
  });
}

}  // namespace collrun::runner
