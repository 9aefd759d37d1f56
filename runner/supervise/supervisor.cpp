#include "supervise/supervisor.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "base/clock.hpp"
#include "base/signals.hpp"
#include "supervise/own_launch.hpp"
#include "supervise/worker_process.hpp"

namespace collrun::runner {
namespace {

/// What `supervise` leaves for `end_program`. It is never destroyed: only the process's exit may close its sockets.
struct ExitState {
  std::optional<Peers> peers;
  Launch launch;
  bool in_process = false;
  bool has_finished = false;
  bool must_abort = false;  ///< Whether only the launcher can tell the other processes to end.
};
ExitState& exit_state = *new ExitState;

/// Waits for this process's turn, and returns whether it is to report.
bool awaits_turn(const Ending& ending, const Supervision& supervision, Contact contact) {
  const Turn turn = turn_to_report(ending, supervision.launch(), contact, supervision.timeout_seconds);
  if (turn.wait_seconds > 0 && supervision.checkpoint) supervision.checkpoint();
  const bool was_signalled = stop_signal() != 0;
  for (const double deadline = steady_seconds() + turn.wait_seconds; steady_seconds() < deadline;) {
    if (!was_signalled && stop_signal() != 0) {
      return awaits_turn({.cause = Cause::signal, .signal = stop_signal()}, supervision, contact);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return turn.reports;
}

[[noreturn]] void exit_at_once(int status) {
  std::fflush(stdout);
  _exit(status);
}

}  // namespace

Outcome supervise(const Supervision& supervision, const Work& work, const Receiver& receive) {
  const Launch launch = supervision.launch();
  catch_stop_signals();
  if (supervision.layout.processes > 1) return supervise_own_launch(supervision, work, receive);
  Peers& peers = exit_state.peers.emplace(launch);
  std::optional<WorkerProcess> worker(std::in_place, supervision, work);
  const Ending own = watch_worker(supervision, *worker, peers, receive);

  const bool has_finished = own.cause == Cause::finished;
  exit_state.launch = launch;
  exit_state.in_process = supervision.in_process;
  exit_state.has_finished = has_finished;
  const double seconds_to_finish = has_finished ? supervision.startup_seconds() : 0;
  Outcome outcome = outcome_of(launch.index == 0 ? peers.gather(own, seconds_to_finish) : std::vector{own});
  const bool is_connected = peers.is_connected() && (launch.index == 0 || peers.report(own, seconds_to_finish));
  worker.reset();

  if (launch.count == 1) return outcome;
  const Contact contact = is_connected         ? Contact::connected
                          : peers.is_cut_off() ? Contact::cut_off
                                               : Contact::before_mpi;
  if (!awaits_turn(own, supervision, contact)) outcome.is_silent = true;
  if (!is_connected && !has_finished) {
    if (stop_signal() == abort_signal()) outcome = outcome_of({stop_request_ending()});
    exit_state.must_abort = peers.is_cut_off() && stop_signal() == 0;
  }
  if (launch.index == 0) {
    forget_launcher();  // The launcher's one chance to start MPI is spent.
    return outcome;
  }
  outcome.print_failure();
  int status = outcome.exit_status(supervision.status_of);
  bool all_will_exit = has_finished;
  if (is_connected) {
    const ExitOrder order = peers.await_release();
    if (!has_finished) status = order.status;
    all_will_exit = order.all_will_exit;
  }
  if (all_will_exit) sign_off_from_hydra(launch);
  if (exit_state.must_abort) abort_launch(launch, status);
  exit_at_once(status);
}

int end_program(int status) {
  if (!exit_state.peers) return status;
  const bool all_will_exit =
      exit_state.peers->is_connected() ? exit_state.peers->release(status) : exit_state.has_finished;
  // Once Hydra has passed a signal on, it may take any process's status for 0.
  if (status != 0 && stop_signal() != 0 && exit_state.launch.hydra_socket >= 0) abort_launch(exit_state.launch, status);
  // MPICH signs off in an exit handler, which a worker process never runs.
  const bool runs_mpi_exit_handler = exit_state.in_process && exit_state.has_finished;
  if (all_will_exit && !runs_mpi_exit_handler) sign_off_from_hydra(exit_state.launch);
  if (exit_state.must_abort) abort_launch(exit_state.launch, status);
  // Exit handlers would destroy what the threads of an unfinished worker still use.
  if (exit_state.in_process && !exit_state.has_finished) exit_at_once(status);
  return status;
}

}  // namespace collrun::runner
