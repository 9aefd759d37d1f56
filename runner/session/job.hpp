// The start of every worker that runs ranks: its plugins, and the processes that it runs them with.
#pragma once

#include "peer_group/processes.hpp"
#include "session/selection.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

class Job {
 public:
  /// Loads the selection's plugins and then joins the other processes. It returns only if all processes have the
  /// same flags, plugin files, matrix and tuning. MPI starts once, so under a launcher no second worker may follow.
  /// `most_threads` is the most ranks that this process will have, where the selection does not say.
  Job(const Selection& chosen, Worker& own_worker, std::optional<int> most_threads = {});

  /// Collective. From here on, the processes that give the same number run by themselves.
  void split(int number);
  /// This process's group.
  [[nodiscard]] Processes& processes() const { return group_ ? *group_ : *all_; }
  [[nodiscard]] Processes& all_processes() const { return *all_; }
  /// What the selection says, or else the default where the process sees that many devices.
  [[nodiscard]] int ranks_per_process(int devices) const;

  const Selection& selection;
  Worker& worker;
  Catalog catalog;

 private:
  std::unique_ptr<Processes> all_;
  std::unique_ptr<Processes> group_;
};

/// Ends a worker that cannot start its job. Under a launcher it joins the others first, so that they end too.
[[noreturn]] void fail_before_job(const Failure& failure, Worker& worker);

}  // namespace collrun::runner
