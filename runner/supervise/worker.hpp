// The worker's side of supervision. Any thread may use these objects.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "base/descriptor.hpp"
#include "host/services.hpp"
#include "supervise/launch.hpp"
#include "supervise/messages.hpp"

namespace collrun::runner {

/// The socket to the supervisor, on which the other classes here send.
class SupervisorSocket {
 public:
  explicit SupervisorSocket(Descriptor socket) : socket_(std::move(socket)) {}

  /// `attachment` is a descriptor to pass, or -1.
  void send(const WorkerMessage& message, int attachment = -1);
  /// No other thread sends from the start of `last` on. It never returns.
  [[noreturn]] void send_last(const std::function<WorkerEnded()>& last);
  /// Waits. False if the supervisor is gone.
  bool awaits_stop_request();

 private:
  Descriptor socket_;
  std::recursive_mutex mutex_;  // A thread that fails while it holds this still has to report.
};

/// Tells the supervisor what the worker is doing, and so when to take it for hung.
class Watchdog {
 public:
  Watchdog(SupervisorSocket& socket, double timeout, double startup)
      : timeout_seconds(timeout), startup_seconds(startup), socket_(socket) {}

  /// Starts a step, which has the whole timeout. `doing` completes "timed out while ...".
  void step(const std::string& doing) { socket_.send(StepBegan{doing, timeout_seconds}); }
  /// The same for what is slow once, such as starting a library or a kernel's first launch.
  void startup_step(const std::string& doing) { socket_.send(StepBegan{doing, startup_seconds}); }
  /// Says that the step is making progress, which renews its time. Cheap enough for any loop.
  void beat();
  /// For so long, no process's step times out. See Excuse.
  void excuse(int source, double seconds);
  /// All the time so far during which this process has had an excuse.
  [[nodiscard]] double excused_seconds() const;

  /// `handler` makes the ranks leave their waits and returns, in words, where they were. Null removes it.
  void on_stop(std::function<std::string()> handler);
  /// Waits until the supervisor asks for a stop, and then sends the handler's words.
  void serve_stop_request();

  const double timeout_seconds;
  const double startup_seconds;

 private:
  SupervisorSocket& socket_;
  std::atomic<double> last_beat_ = 0;
  mutable std::mutex excuse_mutex_;
  std::map<int, double> excuse_ends_;
  double excused_until_ = 0;    // The latest of those.
  double granted_seconds_ = 0;  // Up to then.
  std::mutex handler_mutex_;
  std::function<std::string()> stop_handler_;
};

/// The supervisor prints each warning once, and the debug messages under --verbose.
class SupervisorLog final : public Log {
 public:
  SupervisorLog(SupervisorSocket& socket, Watchdog& watchdog) : socket_(socket), watchdog_(watchdog) {}
  void warn(const std::string& text) override { socket_.send(LogLine{text, true}); }
  void debug(const std::string& text) override { socket_.send(LogLine{text, false}); }
  void heartbeat(int rank, double seconds) override { watchdog_.excuse(rank, seconds); }

 private:
  SupervisorSocket& socket_;
  Watchdog& watchdog_;
};

/// What a worker's code is given. It ends the worker by an exception that nothing catches: see early_exits.hpp.
struct Worker {
  Worker(Descriptor descriptor, double timeout_seconds, double startup_seconds, Launch launched_as)
      : launch(std::move(launched_as)),
        socket(std::move(descriptor)),
        watchdog(socket, timeout_seconds, startup_seconds) {}

  const Launch launch;
  SupervisorSocket socket;
  Watchdog watchdog;
  SupervisorLog log{socket, watchdog};
  LeftOutPlugins left_out;  ///< By this worker or an earlier one.
};

using Work = std::function<void(Worker&)>;

}  // namespace collrun::runner
