// How the supervisors of a launch end it together. Process 0's has a connection to each of the others, which works
// whatever the workers do: one may be dead, and the rest blocked inside MPI.
//
// Protocol: when its worker ends, each process sends process 0 its "ending". Process 0 sends "stop" to all on the first
//   failure, or else once all have finished. A process then stops its worker if need be, sends its ending, kills the
//   worker and closes its half of the connection. Process 0 picks the failure to report, writes its files, sends "exit"
//   with its status, and exits. The others exit after it, with that status, or with 0 if their work was done.
// Safe: a launcher kills on one of three events, and none comes before process 0 has written everything. mpirun and
//   `srun --kill-on-bad-exit` kill when a process exits with a failure. MPICH's Hydra kills when a PMI socket closes
//   before "finalize"; the supervisor has that socket too, and says so itself. `srun --mpi=pmix` kills a second after a
//   PMIx socket closes; the worker has had the supervisor keep that open. Whether a launcher exits with the first
//   status, the highest or their bitwise OR, it is process 0's.
// Without connections the processes take turns instead: see `turn_to_report`.
#pragma once

#include <functional>
#include <set>
#include <variant>

#include "supervise/channel.hpp"
#include "supervise/ending.hpp"
#include "supervise/messages.hpp"

namespace collrun::runner {

struct StopOrder {};

struct ExitOrder {
  int status = static_cast<int>(Exit::error);
  bool all_will_exit = false;
};
COLLRUN_FIELDS(ExitOrder, status, all_will_exit)

using PeerMessage = std::variant<LogLine, Ending, StopOrder, ExitOrder, Excuse>;

class Peers {
 public:
  /// In a launch of one process it stays without connections.
  explicit Peers(const Launch& launch);

  void add(Descriptor connection, int index, const std::string& who);
  /// Keeps it open for as long as this object lives.
  void keep_open(Descriptor descriptor) { kept_open_.push_back(std::move(descriptor)); }
  [[nodiscard]] bool is_connected() const { return !peers_.empty(); }
  /// Notes that MPI has started, and that no connections will come.
  void cut_off() { is_cut_off_ = true; }
  [[nodiscard]] bool is_cut_off() const { return is_cut_off_; }

  /// Process 0 prints the warning, once however many give it. A process that is cut off prints its own.
  void warn(const std::string& text);

  /// Notes it, and tells the other processes, whose workers may be waiting for this one.
  void excuse(const Excuse& excuse);
  [[nodiscard]] bool is_excused() const;

  /// Handles what has come, after waiting up to `seconds` for anything.
  void listen(double seconds);
  /// Whether another process has failed, so that this one's worker is to stop.
  [[nodiscard]] bool must_stop() const { return must_stop_; }

  // On process 0.

  /// The endings of all processes. Where all is well so far, the others have `seconds_to_finish`.
  std::vector<Ending> gather(const Ending& own, double seconds_to_finish);
  /// Just before it exits: lets the others exit too. Returns whether all of them will.
  bool release(int status);

  // On the others.

  /// False if process 0 has not said "stop" within `seconds`.
  bool report(const Ending& own, double seconds);

  /// Once the worker is gone: waits until process 0 has exited.
  ExitOrder await_release();

 private:
  struct Peer {
    Channel channel;
    int index;
    std::string who;
    bool has_reported = false;
  };

  void handle(Peer& peer, const PeerMessage& message);
  void note_ending(Peer& peer, Ending ending);
  void send_to_all(const PeerMessage& message);
  void stop_all();
  /// Listens until `is_done`, or for `seconds`. Returns whether it is done.
  bool listen_until(const std::function<bool()>& is_done, double seconds);
  [[nodiscard]] bool have_all_closed() const;

  bool leads_;
  std::vector<Peer> peers_;
  std::vector<Descriptor> kept_open_;
  std::vector<Ending> endings_;
  std::set<std::string> warnings_;
  std::map<int, double> excuse_ends_;
  bool is_cut_off_ = false;
  bool must_stop_ = false;
  bool one_did_not_answer_ = false;
  ExitOrder exit_order_;
};

}  // namespace collrun::runner
