#include "supervise/worker.hpp"

#include <unistd.h>

#include "base/clock.hpp"
#include "base/serialize.hpp"
#include "supervise/channel.hpp"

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

void Watchdog::on_stop(std::function<std::string()> handler) {
  const std::scoped_lock lock(handler_mutex_);
  stop_handler_ = std::move(handler);
}

void Watchdog::serve_stop_request() {
  if (!socket_.awaits_stop_request()) return;
  handler_mutex_.lock();  // For good, so that the ranks that the handler looks at are never destroyed.
  socket_.send_last([&] { return WorkerEnded{WorkerEnded::How::stopped, stop_handler_ ? stop_handler_() : ""}; });
}

}  // namespace collrun::runner
