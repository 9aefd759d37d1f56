// Where the work runs: in a forked process or, for a debugger, on threads of this one.
#pragma once

#include "supervise/child.hpp"
#include "supervise/peers.hpp"
#include "supervise/supervisor.hpp"

namespace collrun::runner {

class WorkerProcess {
 public:
  /// Starts it. Destroying it kills the process, and every process that its plugins have started.
  WorkerProcess(const Supervision& supervision, const Work& work);

  Channel& channel() { return *channel_; }
  /// Null under --in-process.
  Child* process() { return process_ ? &*process_ : nullptr; }

  /// The worker answers with where its ranks are, if it can.
  void request_stop();

 private:
  Descendants descendants_;
  std::optional<Channel> channel_;
  std::optional<Child> process_;
};

/// Returns once the worker has sent its last record, has died or has been asked to stop. It may still be alive.
Ending watch_worker(const Supervision& supervision, WorkerProcess& worker, Peers& peers, const Receiver& receive);

}  // namespace collrun::runner
