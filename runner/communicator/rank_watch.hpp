// How the ranks of an application watch each other, through a page of shared memory each and a thread of their own.
//
// A rank counts its collective steps there, and holds a robust mutex, which the kernel marks when its process dies.
// The first rank to see a death, a laggard or a different call writes down why, and all the others take that over.
//
// Order: a rank sets its `failed` word before it says that it knows of the failure, and sets its abort word only once
//   all live ranks have said so and `abort_delay_seconds` have passed. So whatever an aborted wait leaves wrong, on any
//   rank, is followed by a guard that finds `failed` set.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "communicator/rank_device.hpp"
#include "peer_group/processes.hpp"

namespace collrun::runner {

class RankWatch final : public SocketWaits {
 public:
  RankWatch(int rank, int size, double timeout_seconds) : rank_(rank), size_(size), timeout_seconds_(timeout_seconds) {}
  /// Tells the others that this rank has left.
  ~RankWatch() override;

  /// Collective.
  void start(Processes& processes);
  /// The words must outlive this object.
  void attach(StopWords& words) { words_ = &words; }

  /// Counts a collective step. Throws if a neighbour's step of that number has another digest, or after any failure.
  /// `what` completes "this rank made ...".
  void begin_step(std::uint64_t digest, const std::function<std::string()>& what);
  /// Runs something that blocks on the other ranks, and that the abort word ends. The timeout bounds it.
  void wait_for(const std::function<void()>& action);
  void excuse(double seconds);

  /// Makes every rank fail with that text, unless one has failed already.
  void report(const std::string& text) const;
  void throw_if_failed() const;

  void await(const Descriptor& socket, short events) const override;
  [[noreturn]] void on_lost_connection(int process) const override;

 private:
  enum class Presence : std::uint8_t { arriving, present, left };
  struct SharedState;
  /// What this rank's thread has seen of a peer, and for how long that has not changed.
  struct Observed {
    std::uint64_t steps = 0;
    std::uint64_t beats = 0;
    double behind_seconds = 0;
    double silent_seconds = 0;
    bool is_dead = false;
  };

  [[nodiscard]] SharedState& state_of(int rank) const;
  void keep_watch();
  void look_at_peer(int peer, Observed& seen, double seconds) const;
  void pass_failure_on(const std::vector<Observed>& peers, double seconds);
  [[nodiscard]] std::string failure_text() const;
  [[nodiscard]] bool is_any_excused() const;

  int rank_;
  int size_;
  double timeout_seconds_;
  std::unique_ptr<SharedSegment> segment_;
  std::vector<std::byte> lone_state_;  // In place of that, for a single rank.
  std::vector<std::byte*> states_;
  std::atomic<StopWords*> words_ = nullptr;
  std::atomic<std::uint64_t> waits_ = 0;  // Odd during wait_for.

  // The watching thread's.
  double failed_seconds_ = 0;
  double known_seconds_ = 0;

  std::mutex mutex_;
  std::condition_variable ending_;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace collrun::runner
