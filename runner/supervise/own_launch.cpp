#include "supervise/own_launch.hpp"

#include <list>

#include "base/signals.hpp"
#include "supervise/mps.hpp"
#include "supervise/worker_process.hpp"

namespace collrun::runner {
namespace {

double seconds_left_to_others(const Supervision& supervision, const Ending& own) {
  return own.cause == Cause::finished ? supervision.startup_seconds() : 0;
}

/// The life of each supervisor but the first, which `leader` leads to.
int follow_leader(const Supervision& supervision, const Work& work, Descriptor leader) {
  catch_stop_signals();
  Peers peers(supervision.launcher);
  peers.add(std::move(leader), 0, "");
  std::optional<WorkerProcess> worker;
  Ending own;
  try {
    worker.emplace(supervision, work);
    own = watch_worker(supervision, *worker, peers, [](const ModeRecord& /*not its to read*/) {});
  } catch (const Failure& failure) {
    own = {Cause::error, failure.code(), failure.what()};
  }
  peers.report(own, seconds_left_to_others(supervision, own));
  return 0;
}

}  // namespace

Outcome supervise_own_launch(const Supervision& supervision, const Work& work, const Receiver& receive) try {
  std::optional<MpsDaemon> mps;
  if (supervision.mps) mps.emplace(supervision.startup_seconds());
  const Work own_work = [&](Worker& worker) {
    if (mps) mps->become_client();
    work(worker);
  };

  Supervision first = supervision;
  first.independent = false;
  first.checkpoint = nullptr;  // No launcher will kill this process.
  first.launcher = {.count = supervision.layout.processes,
                    .socket_name = random_socket_name(),
                    .ranks_each = supervision.layout.ranks_each,
                    .has_mps = supervision.mps};
  const Descendants descendants;
  Peers peers(first.launcher);
  std::list<Child> followers;
  for (Supervision other = first; ++other.launcher.index < other.launcher.count;) {
    std::pair<Descriptor, Descriptor> ends = socket_pair();
    followers.emplace_back([&] { return follow_leader(other, own_work, std::move(ends.second)); });
    peers.add(std::move(ends.first), other.launcher.index, other.launcher.who());
  }
  WorkerProcess worker(first, own_work);
  const Ending own = watch_worker(first, worker, peers, receive);
  return outcome_of(peers.gather(own, seconds_left_to_others(first, own)));
} catch (const Failure& failure) {
  return {failure};  // The results of earlier workers are still to be written.
}

}  // namespace collrun::runner
